import { scalarAt, type Analysis, type Argument } from '@sluice/domain';
import type { Path, Report } from '../findings';
import type { AnalysisFields } from '../schema/analysis';
import type { SpecFields } from '../schema/rollout';
import type { Draft } from '../schema/validate';
import { includedBy } from './merge';
import { checkShared } from './read-template';

interface RolloutDraft {
  readonly spec?: Draft<SpecFields>;
}

/** Each analysis that a Rollout asks for, and where. */
function analysesIn<Spec extends Draft<SpecFields>>({
  strategy,
}: Spec): [Path, Draft<AnalysisFields>][] {
  const { canary, blueGreen } = strategy ?? {};
  const places: [Path, Draft<AnalysisFields> | undefined][] = [
    [['canary', 'analysis'], canary?.analysis],
    ...Array.from(canary?.steps ?? [], (step, index): [Path, Draft<AnalysisFields> | undefined] => [
      ['canary', 'steps', index, 'analysis'],
      step?.analysis,
    ]),
    [['blueGreen', 'prePromotionAnalysis'], blueGreen?.prePromotionAnalysis],
    [['blueGreen', 'postPromotionAnalysis'], blueGreen?.postPromotionAnalysis],
  ];
  return places.flatMap(([path, fields]) =>
    fields ? [[['spec', 'strategy', ...path], fields]] : [],
  );
}

export function checkAnalyses(rollout: RolloutDraft, report: Report): void {
  const { spec = {} } = rollout;
  const noRuns = 'has no effect: runs are kept in the history, and not as AnalysisRun objects';
  if (spec.analysis) report.warn(['spec', 'analysis'], noRuns);
  for (const [at, fields] of analysesIn(spec)) {
    checkShared(fields, at, report);
    if (fields.analysisRunMetadata) report.warn([...at, 'analysisRunMetadata'], noRuns);
    fields.args?.forEach((arg, index) => {
      const path = arg?.valueFrom?.fieldRef?.fieldPath;
      if (path === undefined || fieldAt(rollout, path)) return;
      const message = path.startsWith('status')
        ? 'Sluice does not implement fields of the status other than stableRS, currentPodHash and, for the Ingresses in trafficRouting.alb, those of alb and albs'
        : 'must lead to a string, number or boolean in this Rollout';
      report.error([...at, 'args', index, 'valueFrom', 'fieldRef', 'fieldPath'], message);
    });
  }
}

export function toAnalysis(fields: AnalysisFields, rollout: RolloutDraft): Analysis {
  const args = (fields.args ?? []).map(({ name, value = '', valueFrom }): Argument => {
    const { podTemplateHashValue: hash, fieldRef } = valueFrom ?? {};
    if (hash) return { name, from: hash === 'Stable' ? 'stableHash' : 'latestHash' };
    return { name, ...((fieldRef && fieldAt(rollout, fieldRef.fieldPath)) ?? { value }) };
  });
  const dryRun = (fields.dryRun ?? []).map(({ metricName }) => metricName);
  return { templates: includedBy(fields), args, dryRun };
}

type Source = Argument extends infer Each
  ? Each extends Argument
    ? Omit<Each, 'name'>
    : never
  : never;

const KNOWN_LATER = new Map<string, Source>([
  ['metadata.namespace', { from: 'namespace' }],
  ['status.stableRS', { from: 'stableHash' }],
  ['status.currentPodHash', { from: 'latestHash' }],
]);

const ALB_RESOURCES = ['loadBalancer', 'stableTargetGroup', 'canaryTargetGroup'] as const;
const ALB_FIELDS = ['name', 'arn', 'fullName'] as const;

function fieldAt(rollout: RolloutDraft, path: string): Source | undefined {
  const keys = [...path.matchAll(/\[['"]([^'"]*)['"]\]|[^.[\]]+/g)].map(
    ([key, quoted]) => quoted ?? key,
  );
  if (KNOWN_LATER.has(path)) return KNOWN_LATER.get(path);
  if (keys[0] === 'status') return albFieldAt(rollout, keys.slice(1));
  const value = scalarAt(rollout, keys);
  if (path.startsWith('spec.template.')) {
    // The template of a `workloadRef` is not known until it is read from the cluster.
    const mayExist = value !== undefined || rollout.spec?.workloadRef;
    return mayExist ? { templatePath: keys.slice(2) } : undefined;
  }
  // As in the downward API, a label or an annotation that is not there is empty.
  if (/^metadata\.(labels|annotations)\[/.test(path)) return { value: value ?? '' };
  return value === undefined ? undefined : { value };
}

/** `alb` is the first Ingress's, and `albs` has an entry for each. */
function albFieldAt(
  { spec }: RolloutDraft,
  [top, ...below]: readonly string[],
): Source | undefined {
  if (top !== 'alb' && top !== 'albs') return undefined;
  const [index, ...keys] = top === 'alb' ? ['0', ...below] : below;
  const alb = spec?.strategy?.canary?.trafficRouting?.alb;
  const ingress = (alb?.ingress ? [alb.ingress] : alb?.ingresses)?.[Number(index)];
  if (!ingress || keys.length > 2) return undefined;
  if (keys.join() === 'ingress') return { value: ingress };
  const resource = ALB_RESOURCES.find((each) => each === keys[0]);
  const field = ALB_FIELDS.find((each) => each === keys[1]);
  return resource && field && { alb: { ingress, resource, field } };
}
