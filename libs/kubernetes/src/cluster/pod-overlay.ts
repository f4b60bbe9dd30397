// How a `PodOverlay` is put on a pod template or a running pod, and taken off again.
import {
  filterRecord,
  roleFingerprint,
  type Labels,
  type PodMetadata,
  type PodOverlay,
  type PodTemplate,
} from '@sluice/domain';
import {
  HASH_LABEL,
  pairLabels,
  pairsIn,
  ROLLOUT_LABEL,
  servingLabel,
  unpinned,
} from '../selectors';
import { ADDED, withoutDefaults } from './pod-defaults';

const ROLE = 'sluice/role';
/** The keys that the role put there, so that they can go even after the manifest has changed. */
const ROLE_LABELS = 'sluice/role-labels';
const ROLE_ANNOTATIONS = 'sluice/role-annotations';

const ROLE_KEPT = 'sluice/role-kept';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

interface Affinity {
  readonly podAntiAffinity?: Readonly<Record<string, readonly unknown[] | undefined>>;
}

export function roleOn({ annotations }: PodMetadata): string {
  return annotations?.[ROLE] ?? '';
}

/** The role metadata that Sluice has put on a template. */
export function roleIn(metadata: PodMetadata): PodMetadata | undefined {
  if (!roleOn(metadata)) return undefined;
  const part = (field: keyof PodMetadata, note: string): PodMetadata => {
    const keys = listed(metadata, note);
    const values = filterRecord(metadata[field] ?? {}, (key) => keys.includes(key));
    return keys.length > 0 ? { [field]: values } : {};
  };
  return { ...part('labels', ROLE_LABELS), ...part('annotations', ROLE_ANNOTATIONS) };
}

function listed({ annotations }: PodMetadata, note: string): string[] {
  return annotations?.[note]?.split(',').filter(Boolean) ?? [];
}

export function overlayMetadata({ role, pairs, serving }: PodOverlay): Required<PodMetadata> {
  const notes = role && {
    [ROLE]: roleFingerprint(role),
    [ROLE_LABELS]: Object.keys(role.labels ?? {}).join(),
    [ROLE_ANNOTATIONS]: Object.keys(role.annotations ?? {}).join(),
  };
  return {
    labels: {
      ...role?.labels,
      ...pairLabels(pairs),
      ...(serving && { [servingLabel(serving)]: 'true' }),
    },
    annotations: { ...role?.annotations, ...notes },
  };
}

/** The keys that an overlay has put on. */
function applied(metadata: PodMetadata): Record<keyof PodMetadata, readonly string[]> {
  return {
    labels: [
      ...listed(metadata, ROLE_LABELS),
      ...Object.keys(pairLabels(pairsIn(metadata.labels))),
    ],
    annotations: [...listed(metadata, ROLE_ANNOTATIONS), ROLE, ROLE_LABELS, ROLE_ANNOTATIONS],
  };
}

export function overlaidMetadata(
  { metadata }: PodTemplate,
  own: Labels,
  overlay?: PodOverlay,
): PodMetadata {
  const { labels, annotations } = overlay
    ? overlayMetadata(overlay)
    : { labels: {}, annotations: {} };
  return {
    labels: { ...metadata.labels, ...labels, ...own },
    annotations: { ...metadata.annotations, ...annotations },
  };
}

/** A merge patch for a running pod, which leaves alone what others have put on it. */
export function overlayPatch(
  pod: PodMetadata,
  { metadata }: PodTemplate,
  overlay: PodOverlay,
): object {
  const [before, after] = [applied(pod), overlayMetadata({ ...overlay, serving: undefined })];
  const change = (field: keyof PodMetadata): object => ({
    ...Object.fromEntries(before[field].map((key) => [key, metadata[field]?.[key] ?? null])),
    ...after[field],
  });
  return { labels: change('labels'), annotations: change('annotations') };
}

/** Changes nothing that matters, so that a write which would take the pod's role off conflicts. */
export function keptRolePatch(unique: string): object {
  return { annotations: { [ROLE_KEPT]: unique } };
}

export function overlaidAffinity(
  { spec }: PodTemplate,
  { avoid }: PodOverlay,
): Affinity | undefined {
  const affinity = spec['affinity'] as Affinity | undefined;
  if (!avoid) return affinity;
  const matchExpressions = [{ key: HASH_LABEL, operator: 'In', values: [avoid.revision] }];
  const term = { labelSelector: { matchExpressions }, topologyKey: 'kubernetes.io/hostname' };
  const [list, entry] =
    avoid.how === 'required'
      ? [REQUIRED, term]
      : [PREFERRED, { ...avoid.how, podAffinityTerm: term }];
  const { podAntiAffinity } = affinity ?? {};
  const terms = [...(podAntiAffinity?.[list] ?? []), entry];
  return { ...affinity, podAntiAffinity: { ...podAntiAffinity, [list]: terms } };
}

export function hasOverlay(template: PodTemplate): boolean {
  return /"(pair\.|serving\.)?sluice\/|rollouts-pod-template-hash/.test(JSON.stringify(template));
}

/** A ReplicaSet's template without what Sluice or Argo has added. */
export function withoutOverlay(template: PodTemplate): PodTemplate {
  const { metadata } = template;
  const spec = withoutDefaults(template);
  const keys = applied(metadata);
  const labels = filterRecord(
    unpinned(metadata.labels),
    (key) => key !== ROLLOUT_LABEL && !keys.labels.includes(key),
  );
  const annotations = filterRecord(
    metadata.annotations ?? {},
    (key) => key !== ADDED && !keys.annotations.includes(key),
  );
  const affinity = spec['affinity'] as Affinity | undefined;
  if (!affinity?.podAntiAffinity) return { metadata: { labels, annotations }, spec };
  const lists = Object.entries(affinity.podAntiAffinity).map(
    ([list, terms]) =>
      [list, terms?.filter((term) => !JSON.stringify(term).includes(HASH_LABEL))] as const,
  );
  const podAntiAffinity = Object.fromEntries(lists);
  return {
    metadata: { labels, annotations },
    spec: { ...spec, affinity: { ...affinity, podAntiAffinity } },
  };
}
