import type { Settings } from '@sluice/domain';
import { dnsName, parseDuration, type Report } from '@sluice/manifest-core';
import { IMAGE_ANNOTATIONS, readImagePolicy } from './image-policy';
import { readOwnGates } from './trains/gates';

export const SLUICE_PREFIX = 'sluice/';
export const SETTLE = 'sluice/settle';
const ON_NEW_REVISION = 'sluice/on-new-revision';
export const ALLOW_API_EDITS = 'sluice/allow-api-edits';
export const POD_DEFAULTS = 'sluice/pod-defaults';
export const TO_DEPLOYMENT = 'sluice/to-deployment';
export const GATES = 'sluice/gates';
/** Sluice's own note on a Rollout object, which comes along when that is exported. */
export const LAST_EDIT = 'sluice/last-edit';
/** Its note while `disown` has turned the pod defaults off: what that annotation was before. */
export const DISOWNING = 'sluice/disowning';
/** The instance id that an object had before `adopt`, for `disown`. */
export const ADOPTED_FROM = 'sluice/adopted-from';
const KNOWN = [
  SETTLE,
  ON_NEW_REVISION,
  ALLOW_API_EDITS,
  POD_DEFAULTS,
  TO_DEPLOYMENT,
  GATES,
  ...Object.values(IMAGE_ANNOTATIONS),
];
const POLICIES = ['supersede', 'queue', 'reject'] as const;

export type Annotated = Pick<
  Settings,
  'settleMs' | 'onNewRevision' | 'imagePolicy' | 'podDefaults' | 'toDeployment' | 'gates'
>;

/** Sluice's own settings, which are annotations so that the manifest stays valid for Argo. */
export function readAnnotations(
  annotations: Readonly<Record<string, string | undefined>>,
  report: Report,
): Annotated {
  const at = (key: string): string[] => ['metadata', 'annotations', key];
  for (const key of Object.keys(annotations)) {
    if (
      key.toLowerCase().startsWith(SLUICE_PREFIX) &&
      ![...KNOWN, LAST_EDIT, DISOWNING, ADOPTED_FROM].includes(key)
    ) {
      report.error(at(key), `unknown annotation: Sluice has ${KNOWN.join(', ')}`);
    }
  }

  const settleMs = parseDuration(annotations[SETTLE] ?? '30s');
  if (settleMs === undefined) report.error(at(SETTLE), 'must be a duration such as 30s or 2m');
  if (settleMs === 0) {
    report.warn(at(SETTLE), 'with no settle time, requests still on their way can be dropped');
  }

  const policy = POLICIES.find((name) => name === (annotations[ON_NEW_REVISION] ?? 'supersede'));
  if (!policy) report.error(at(ON_NEW_REVISION), `must be ${POLICIES.join(' or ')}`);
  for (const key of [ALLOW_API_EDITS, POD_DEFAULTS]) {
    if (!['true', 'false'].includes(annotations[key] ?? 'false'))
      report.error(at(key), 'must be "true" or "false"');
  }
  // Absent unless it is off, so that a config which was stored without it stays equal.
  const podDefaults = annotations[POD_DEFAULTS] === 'false' ? false : undefined;
  const toDeployment = annotations[TO_DEPLOYMENT];
  if (!dnsName().optional().safeParse(toDeployment).success)
    report.error(at(TO_DEPLOYMENT), 'must be the name of a Deployment');
  const gates = annotations[GATES];
  const imagePolicy = readImagePolicy(annotations, report);
  return {
    settleMs: settleMs ?? 0,
    onNewRevision: policy ?? 'supersede',
    imagePolicy,
    podDefaults,
    toDeployment,
    gates: gates === undefined ? undefined : readOwnGates(gates, at(GATES), report),
  };
}
