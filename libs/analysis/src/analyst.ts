import {
  type Analysis,
  type Definition,
  type DefinitionRequest,
  type Measurement,
  type MeasurementTask,
  type Reading,
  type RolloutId,
} from '@sluice/domain';
import type { Documents } from '@sluice/event-store';
import { ExprError, type Value } from '@sluice/expr';
import { KubeError, newJob, type JobTemplate, type KubeClient } from '@sluice/kubernetes';
import { type Merged, mergeTemplates, resolveMetric, type TemplateSpec } from '@sluice/manifest';
import { InvalidAnalysis, providersIn, type Outside } from '@sluice/metric-providers';
import { Unavailable, type Analyst } from '@sluice/saga';
import { RequestFailed } from '@sluice/util';
import { assess } from './conditions';
import type { TemplateLibrary } from './library';
import { Secrets } from './secrets';

export interface AnalystOptions extends Outside {
  readonly kube: KubeClient;
  readonly library: TemplateLibrary;
  readonly documents: Documents;
}

const LONGEST_TEXT = 300;
const LONGEST_QUERY = 2000;

/** Turns templates into definitions, and tasks into measurements. No secret gets past it. */
export class KubeAnalyst implements Analyst {
  constructor(private readonly options: AnalystOptions) {}

  /** `own` is what a standalone object says itself. Its arguments take the place of the templates'. */
  async define(
    { namespace }: RolloutId,
    request: DefinitionRequest,
    own?: TemplateSpec,
  ): Promise<Reading<Definition>> {
    const { kube, library, documents } = this.options;
    const { analysis, args, endless } = request;
    const secrets = new Secrets(kube, namespace);
    try {
      const found = await library.gather(namespace, analysis.templates);
      const others = found.map((spec) => ({
        ...spec,
        args: spec.args?.filter(({ name }) => !own?.args?.some((arg) => arg.name === name)),
      }));
      const merged = mergeTemplates(analysis, own ? [own, ...others] : others);
      const values = await valuesOf(merged, args, secrets);
      const metrics = merged.metrics.map((written) => {
        const { name, successCondition, failureCondition, ...rest } = resolveMetric(
          merged,
          written,
          values,
          endless,
        ).metric;
        return {
          ...rest,
          name: secrets.mask(name),
          successCondition: successCondition && secrets.mask(successCondition),
          failureCondition: failureCondition && secrets.mask(failureCondition),
        };
      });
      if (new Set(metrics.map(({ name }) => name)).size < metrics.length) {
        throw new InvalidAnalysis('its arguments give two metrics one name');
      }
      return { known: true, value: { document: await documents.put(merged), metrics } };
    } catch (error) {
      if (!(error instanceof InvalidAnalysis || error instanceof Unavailable)) throw error;
      return { known: false, reason: secrets.mask(error.message) };
    }
  }

  async faultIn(
    { namespace }: RolloutId,
    templates: Analysis['templates'],
  ): Promise<string | undefined> {
    try {
      // One by one, since the limit on includes is for a single analysis.
      for (const each of templates) await this.options.library.gather(namespace, [each]);
    } catch (error) {
      if (error instanceof InvalidAnalysis) return error.message;
      if (!(error instanceof Unavailable)) throw error;
    }
    return undefined;
  }

  async measure(task: MeasurementTask): Promise<Measurement | undefined> {
    const secrets = new Secrets(this.options.kube, task.id.namespace);
    const asked: { query?: string | undefined } = {};
    const measurement = await this.take(task, secrets, asked).catch(asMeasurement);
    if (!measurement) return undefined;
    // Masked before it is cut, or half of a secret could be left.
    const shown = (text: string | undefined, longest = LONGEST_TEXT): string | undefined =>
      text && shortened(secrets.mask(text), longest);
    const { verdict, value, message } = measurement;
    const query = verdict === 'Successful' ? undefined : shown(asked.query, LONGEST_QUERY);
    return { verdict, value: shown(value), message: shown(message), query };
  }

  private async take(
    task: MeasurementTask,
    secrets: Secrets,
    asked: { query?: string | undefined },
  ): Promise<Measurement | undefined> {
    const { run, metric } = task;
    const merged = (await this.options.documents.get(run.document)) as Merged | undefined;
    const written = merged?.metrics[run.metrics.indexOf(metric)];
    if (!merged || !written)
      throw new InvalidAnalysis('its templates are missing from the database');
    const { fields } = resolveMetric(
      merged,
      written,
      await valuesOf(merged, run.args, secrets),
      true,
    );
    const [used] = providersIn(fields.provider);
    if (!used?.provider.sample) return this.launch(task, fields.provider.job as JobTemplate);
    asked.query = used.provider.queryOf?.(used.fields, (text) => secrets.mask(text));
    const sample = await used.provider.sample(used.fields, {
      ...this.options,
      secrets,
      hasCondition: Boolean(fields.successCondition || fields.failureCondition),
      startedAt: run.startedAt,
      intervalMs: metric.intervalMs,
      signal: AbortSignal.timeout(metric.timeoutMs),
    });
    const { result, evidence = result, judgement } = sample;
    const value = render(result);
    if (judgement) return { ...judgement, value };
    try {
      return { ...assess(fields, result, evidence, this.options.now()), value };
    } catch (error) {
      if (!(error instanceof ExprError)) throw error;
      return { verdict: 'Error', message: error.message, value };
    }
  }

  /** The planner reads its result from the cluster. */
  private async launch(
    { id, jobName }: MeasurementTask,
    job: JobTemplate,
  ): Promise<Measurement | undefined> {
    try {
      await this.options.kube.create('Job', newJob(id, jobName, job));
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      if ([400, 403, 422].includes(error.status))
        return { verdict: 'Error', message: error.message };
    }
    return undefined;
  }
}

/** The Rollout's arguments override the templates'. */
async function valuesOf(
  merged: Merged,
  given: MeasurementTask['run']['args'],
  secrets: Secrets,
): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for (const { name, value = '', valueFrom } of merged.args) {
    const secret = valueFrom?.secretKeyRef;
    if (Object.hasOwn(given, name)) values.set(name, given[name] ?? '');
    else values.set(name, secret ? await secrets.read(secret.name, secret.key) : value);
  }
  return values;
}

/** A cluster that is away says nothing about the release, so it costs no error. */
function asMeasurement(error: unknown): Measurement | undefined {
  if (error instanceof Unavailable) return undefined;
  const isExpected = [InvalidAnalysis, RequestFailed, ExprError].some(
    (kind) => error instanceof kind,
  );
  if (!isExpected) throw error;
  return { verdict: 'Error', message: (error as Error).message };
}

function render(result: Value): string {
  if (typeof result === 'number') return String(result);
  if (Array.isArray(result) && result.every((item) => typeof item === 'number'))
    return `[${result.join()}]`;
  return JSON.stringify(result);
}

function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).replace(/\p{Cs}$/u, '')}...` : text;
}
