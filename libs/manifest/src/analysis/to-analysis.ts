import type { Analysis, Argument } from '@sluice/domain';
import type { Path, Report } from '../findings';
import { isList, isObject } from '../json';
import type { AnalysisFields } from '../schema/analysis';
import type { SpecFields } from '../schema/rollout';
import type { Draft } from '../schema/validate';
import { includedBy } from './merge';
import { checkShared } from './read-template';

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

export function checkAnalyses(rollout: { spec?: Draft<SpecFields> }, report: Report): void {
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
        ? 'Sluice does not implement fields of the status other than stableRS and currentPodHash'
        : 'must lead to a string, number or boolean in this Rollout';
      report.error([...at, 'args', index, 'valueFrom', 'fieldRef', 'fieldPath'], message);
    });
  }
}

export function toAnalysis(fields: AnalysisFields, rollout: object): Analysis {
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

function fieldAt(rollout: object, path: string): Source | undefined {
  const keys = [...path.matchAll(/\[['"]([^'"]*)['"]\]|[^.[\]]+/g)].map(
    ([key, quoted]) => quoted ?? key,
  );
  if (keys[0] === 'status' || KNOWN_LATER.has(path)) return KNOWN_LATER.get(path);
  const found = keys.reduce<unknown>(
    (parent, key) =>
      (isObject(parent) || isList(parent)) && Object.hasOwn(parent, key)
        ? Reflect.get(parent, key)
        : undefined,
    rollout,
  );
  // As in the downward API, a label or an annotation that is not there is empty.
  if (found === undefined && /^metadata\.(labels|annotations)\[/.test(path)) return { value: '' };
  if (found === undefined || typeof found === 'object') return undefined;
  return path.startsWith('spec.template.')
    ? { templatePath: keys.slice(2) }
    : { value: String(found) };
}
