// A scripted metric keeps its name, timing and limits, and gets a `web` provider that asks the lab.
// That works for every provider and every controller, whatever the metric's conditions were.
import { isObject, mergePatch, tagOf, type JsonObject } from '@sluice/lab-world';
import type { MetricOutcome, MetricScript } from './format';
import type { ClusterObject, Scenario } from './load';
import type { RolloutHandle, MetricService } from './stage';

/** Stands for every metric, or every version, that is not named. */
export const ANY = '*';

const LOOPBACK = /^https?:\/\/127\.0\.0\.1(:\d+)?(\/|$)/;

interface SignIn {
  readonly authentication?: { readonly oauth2?: { readonly tokenUrl?: string } };
}

interface Metric extends JsonObject {
  readonly name: string;
  readonly provider?: {
    readonly job?: object;
    readonly prometheus?: SignIn & { readonly address?: string };
    readonly web?: SignIn & { readonly url?: string };
  };
}

export function metricsOf({ kind, spec }: ClusterObject): readonly Metric[] {
  const metrics = kind.endsWith('AnalysisTemplate') && isObject(spec) ? spec['metrics'] : [];
  return Array.isArray(metrics) ? (metrics.filter(isObject) as Metric[]) : [];
}

/** Jobs, the lab's own Prometheus and servers on loopback are really asked, unless scripted. */
function isScripted({ name, provider = {} }: Metric, { metrics, script }: Scenario): boolean {
  const scripts = [metrics, ...script.map(({ step }) => typeof step !== 'string' && step.metrics)];
  if (scripts.some((each) => each && (Object.hasOwn(each, name) || ANY in each))) return true;
  const { job, prometheus, web } = provider;
  const tokenUrl = (prometheus ?? web)?.authentication?.oauth2?.tokenUrl;
  if (tokenUrl && !LOOPBACK.test(tokenUrl)) return true;
  if (job || (prometheus && !prometheus.address)) return false;
  return !LOOPBACK.test(prometheus?.address ?? web?.url ?? '');
}

export function needsPrometheus(scenario: Scenario): boolean {
  return scenario.objects
    .flatMap(metricsOf)
    .some((metric) => metric.provider?.prometheus && !isScripted(metric, scenario));
}

/** The metric service of one scenario. A metric passes unless the script says otherwise. */
export class ScriptedMetrics {
  private script: MetricScript;

  constructor(
    private readonly scenario: Scenario,
    private readonly rollout: RolloutHandle,
  ) {
    this.script = scenario.metrics ?? {};
  }

  change(script: MetricScript): void {
    this.script = { ...this.script, ...script };
  }

  /** The scenario's objects, with each scripted metric asking the service at `url`. */
  redirect(url: string): ClusterObject[] {
    const asking = (metric: Metric): JsonObject => ({
      ...metric,
      provider: {
        web: { url: `${url}/${encodeURIComponent(metric.name)}`, jsonPath: '{$.outcome}' },
      },
      successCondition: 'result == "pass"',
      failureCondition: 'result == "fail"',
    });
    return this.scenario.objects.map((object) => {
      const metrics = metricsOf(object).map((metric) =>
        isScripted(metric, this.scenario) ? asking(metric) : metric,
      );
      return metrics.length > 0 ? mergePatch(object, { spec: { metrics } }) : object;
    });
  }

  async answer(path: string): ReturnType<MetricService> {
    const outcome = await this.outcomeOf(decodeURIComponent(path.slice(1)));
    return { status: outcome === 'error' ? 503 : 200, body: JSON.stringify({ outcome }) };
  }

  private async outcomeOf(metric: string): Promise<MetricOutcome> {
    const scripted = lookUp(this.script, metric) ?? 'pass';
    if (typeof scripted === 'string') return scripted;
    const { revisions = [] } = (await this.rollout.status()) ?? {};
    const released = revisions.find(({ role }) => role === 'canary') ?? revisions[0];
    return lookUp(scripted, tagOf(released?.images[0] ?? '')) ?? 'pass';
  }
}

function lookUp<Value>(table: Readonly<Record<string, Value>>, key: string): Value | undefined {
  return table[Object.hasOwn(table, key) ? key : ANY];
}
