import {
  type Analysis,
  derivedName,
  fingerprint,
  type PodMetadata,
  type RolloutSpec,
  type Slot,
  type StandaloneId,
  type StandaloneSpec,
} from '@sluice/domain';
import { checkDistinct, defined, parseDuration, Report, type Named } from '@sluice/manifest-core';
import { includedBy } from './analysis/merge';
import { checkShared, checkSpec } from './analysis/read-template';
import { POD_DEFAULTS, readAnnotations, SETTLE } from './annotations';
import { DEFAULTS } from './defaults';
import { readRollout } from './read-rollout';
import { checkPlaceholders } from './rules/experiment';
import type { TemplateSpec } from './schema/analysis';
import { analysisRun, experiment, type ExperimentSpecFields } from './schema/standalone';
import { validate } from './schema/validate';

/** On a template's pods, for their Service to select. It also gives them a hash that no other rollout's pods have. */
export const TEMPLATE_LABEL = 'sluice/experiment-template';

/** An AnalysisRun or an Experiment that belongs to no Rollout, once it has passed the rules. */
export interface ManifestStandalone {
  readonly spec: StandaloneSpec;
  /** By the name of its template. */
  readonly rollouts: ReadonlyMap<string, RolloutSpec>;
  readonly analyses: ReadonlyMap<Slot, StandaloneAnalysis>;
  readonly runMetadata?: PodMetadata | undefined;
}

export interface StandaloneAnalysis extends Analysis {
  /** What the object says itself, as one more template, which overrides the others' arguments. */
  readonly own: TemplateSpec;
}

interface StandaloneObject {
  readonly metadata: PodMetadata;
  readonly spec?: unknown;
}

/** One that does not pass is answered with its first errors, as a sentence. */
export function readStandalone(
  id: StandaloneId,
  object: StandaloneObject,
): ManifestStandalone | { readonly invalid: string } {
  const report = new Report();
  const read = checkStandalone(id, object, report);
  if (read && !report.failed) return read;
  const errors = report.problems.filter(({ severity }) => severity === 'error').slice(0, 3);
  return { invalid: errors.map(({ field, message }) => `${field}: ${message}`).join('; ') };
}

export function checkStandalone(
  id: StandaloneId,
  object: StandaloneObject,
  report: Report,
): ManifestStandalone | undefined {
  return (id.kind === 'AnalysisRun' ? readRun : readExperiment)(object, report, id);
}

/** That of an AnalysisRun, less its analysis. */
export const EMPTY_STANDALONE: StandaloneSpec = {
  groups: [],
  analyses: [],
  progressDeadlineMs: DEFAULTS.progressDeadlineSeconds * 1000,
  scaleDownDelayMs: 0,
  settleMs: 0,
};

function readRun({ spec }: StandaloneObject, report: Report): ManifestStandalone | undefined {
  const { whole } = validate(analysisRun, { spec }, report);
  if (!whole) return undefined;
  checkSpec(whole.spec, report);
  const slot = 'step';
  return {
    spec: { ...EMPTY_STANDALONE, analyses: [{ slot, requiredForCompletion: true }] },
    rollouts: new Map(),
    analyses: new Map([[slot, { templates: [], args: [], dryRun: [], own: whole.spec }]]),
  };
}

function readExperiment(
  object: StandaloneObject,
  report: Report,
  id: StandaloneId,
): ManifestStandalone | undefined {
  const { spec } = validate(experiment, { spec: object.spec }, report).whole ?? {};
  if (!spec) return undefined;
  const { templates, analyses = [], dryRun, measurementRetention, duration } = spec;
  const { progressDeadlineSeconds, scaleDownDelaySeconds } = { ...DEFAULTS, ...spec };
  checkExperiment(spec, report);
  // Its other annotations are a Rollout's alone.
  const annotations = Object.fromEntries(
    Object.entries(object.metadata.annotations ?? {}).filter(([key]) =>
      [SETTLE, POD_DEFAULTS].includes(key),
    ),
  );
  const { settleMs } = readAnnotations(annotations, report);
  if (report.failed) return undefined;

  const rollouts = templates.flatMap(({ name, service, replicas = 1, ...pods }, index) => {
    const { rollout, findings } = readRollout({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Rollout',
      metadata: { name: derivedName(id, name), annotations },
      spec: { ...pods, replicas, progressDeadlineSeconds, strategy: { canary: {} } },
    });
    for (const { field, message } of findings.filter(({ severity }) => severity === 'error'))
      report.error(['spec', 'templates', index], `${field.replace(/^spec\./, '')}: ${message}`);
    if (rollout?.spec.workload.kind !== 'inline') return [];
    const { workload } = rollout.spec;
    const { metadata } = workload.template;
    const labels = { ...metadata.labels, [TEMPLATE_LABEL]: rollout.name };
    const template = { ...workload.template, metadata: { ...metadata, labels } };
    // As in Argo, it has the ReplicaSet's name, since analyses reach it by that placeholder.
    const serviceName = service && (service.name || `${rollout.name}-${fingerprint(template)}`);
    const group = defined({ name, rollout: rollout.name, service: serviceName });
    return { group, spec: { ...rollout.spec, workload: { ...workload, template } } };
  });
  const slotOf = (name: string): Slot => `experiment:${name}`;
  return {
    spec: defined({
      groups: rollouts.map(({ group }) => group),
      analyses: analyses.map(({ name, requiredForCompletion = false }) => ({
        slot: slotOf(name),
        requiredForCompletion,
      })),
      durationMs: duration === undefined ? undefined : parseDuration(duration),
      progressDeadlineMs: progressDeadlineSeconds * 1000,
      scaleDownDelayMs: scaleDownDelaySeconds * 1000,
      settleMs,
    }),
    rollouts: new Map(rollouts.map(({ group, spec }) => [group.name, spec])),
    analyses: new Map(
      analyses.map(({ name, args = [], ...template }) => [
        slotOf(name),
        {
          templates: includedBy({ templates: [template] }),
          args: args.flatMap(({ name, value = '', valueFrom }) =>
            valueFrom ? [] : { name, value },
          ),
          dryRun: [],
          own: { args: args.filter(({ valueFrom }) => valueFrom), dryRun, measurementRetention },
        },
      ]),
    ),
    runMetadata: spec.analysisRunMetadata,
  };
}

function checkExperiment(spec: ExperimentSpecFields, report: Report): void {
  const { templates, analyses = [], dryRun, measurementRetention } = spec;
  for (const [field, list] of Object.entries({ templates, analyses })) {
    const names = list.map(({ name }, index): Named => [['spec', field, index, 'name'], name]);
    checkDistinct(names, 'each needs its own', report);
  }
  const services = templates.map(({ service }, index): Named => [
    ['spec', 'templates', index, 'service', 'name'],
    service?.name,
  ]);
  checkDistinct(services, 'each template needs its own', report);
  checkShared({ dryRun, measurementRetention }, ['spec'], report);
  analyses.forEach((each, index) => checkShared(each, ['spec', 'analyses', index], report));
  checkPlaceholders(spec, ['spec'], report);
}
