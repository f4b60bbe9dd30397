// The analysis templates that the Rollout uses, with metrics that pass quickly.
import type { Analysis, TemplateRef } from '@sluice/domain';
import { analysesOf } from '@sluice/manifest';
import type { Draft } from './draft';
import type { Shape } from './shapes';

type Template = Shape<'AnalysisTemplate'>;
type Metric = NonNullable<Template['spec']['metrics']>[number];

const MOST_MEASUREMENTS = 3;
const INTERVAL = '2s';

export function prepareAnalyses(draft: Draft): void {
  const used = new Set<Template>();
  const use = ({ name, clusterScope }: TemplateRef, analysis: Analysis): void => {
    const kind = clusterScope ? 'ClusterAnalysisTemplate' : 'AnalysisTemplate';
    const template =
      draft.take(kind, name) ??
      draft.makeUp(kind, madeUpTemplate(name, analysis), 'with a metric that passes');
    if (used.has(template)) return;
    used.add(template);
    for (const { templateName, clusterScope = false } of template.spec.templates ?? [])
      use({ name: templateName, clusterScope }, analysis);
  };
  for (const { analysis } of analysesOf(draft.spec))
    for (const reference of analysis.templates) use(reference, analysis);

  for (const { metadata, spec } of used) {
    spec.metrics &&= spec.metrics.map(shortened);
    if (
      !draft.given.documents.some(
        ({ kind, name }) => kind.endsWith('Template') && name === metadata.name,
      )
    )
      continue;
    const names = (spec.metrics ?? []).map(({ name }) => name).join(', ');
    if (names) draft.madeUp.push(`passing measurements for ${names}, with no long wait for them`);
  }
  prepareSecrets(draft, [...used]);
}

/** A `dryRun` that matches no metric is an error, so there is one of each plain name. */
function madeUpTemplate(name: string, { args, dryRun, templates }: Analysis): Template {
  const dryRuns =
    templates[0]?.name === name ? dryRun.map((each) => each.replace(/\.\*|[$^]/g, '')) : [];
  const metrics = [...new Set([name, ...dryRuns.filter(Boolean)])].map((each) => ({ name: each }));
  return { metadata: { name }, spec: { args: args.map((arg) => ({ name: arg.name })), metrics } };
}

/** Every measurement passes, so the limits have no say. The scenario's player adds the provider. */
function shortened({ name, interval, count }: Metric): Metric {
  if (!interval) return { name };
  if (!count) return { name, interval: INTERVAL };
  return { name, interval: INTERVAL, count: Math.min(Number(count) || 1, MOST_MEASUREMENTS) };
}

/** Nothing is sent anywhere, so a real Secret is never needed, and stays out of the cluster. */
function prepareSecrets(draft: Draft, templates: readonly Template[]): void {
  const references = templates
    .flatMap(({ spec }) => spec.args ?? [])
    .flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []);
  for (const name of new Set(references.map((reference) => reference.name))) {
    const keys = references.filter((each) => each.name === name).map(({ key }) => key);
    const data = Object.fromEntries(keys.map((key) => [key, btoa('made-up-secret')]));
    draft.makeUp('Secret', { metadata: { name }, data }, 'for the arguments of an analysis');
  }
}
