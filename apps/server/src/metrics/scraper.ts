import { wait } from '@sluice/client/schemas';
import { DEFAULT_CLUSTER, inCluster } from '@sluice/domain';
import type { Database } from '@sluice/event-store';
import { within } from '@sluice/util';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import { type ClusterSettings } from '../clusters/cluster-settings';
import { takeCensus, type Census } from './census';

/** Well within Prometheus's 10 s, so that it hears of a database that hangs. */
const PATIENCE_MS = 3000;

/** Answers scrapes. Between them it does nothing. */
export class Scraper {
  private readonly process = processMetrics();
  private census: Promise<Census> | undefined;

  constructor(
    private readonly meters: Registry,
    private readonly database: Database,
    private readonly clusters: readonly Pick<ClusterSettings, 'name' | 'budget'>[] = [
      { name: DEFAULT_CLUSTER },
    ],
  ) {}

  async scrape(): Promise<string> {
    const budgets = new Set(this.clusters.map(({ budget }) => budget));
    const listed = this.clusters.map(({ name }) => name);
    // Anyone may ask, so those who ask at once share one census.
    this.census ??= takeCensus(this.database, budgets).finally(() => (this.census = undefined));
    const census = await within(PATIENCE_MS, this.census).catch(() => undefined);
    return Registry.merge([gaugesOf(census, listed), this.meters, this.process]).metrics();
  }
}

/** With no census its gauges are absent: a 0 would say that nothing is stuck. */
function gaugesOf(census: Census | undefined, listed: readonly string[]): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name, help, labelNames, registers: [registry] });
  gauge('sluice_database_up', 'Whether the database answered this scrape.').set(census ? 1 : 0);
  if (!census) return registry;

  const { queues, waits, awsWaiting } = census;
  const depth = gauge(
    'sluice_queue_depth',
    'Streams that are due, and that no worker has.',
    'cluster',
  );
  const delay = gauge(
    'sluice_queue_delay_seconds',
    'How long the first of those has been due.',
    'cluster',
  );
  gauge('sluice_aws_waiting', 'Rollouts in line for a call to ELBv2.').set(awsWaiting);
  const waiting = gauge(
    'sluice_rollouts_waiting',
    'Rollouts by what they wait for.',
    'cluster',
    'step',
  );
  const stuck = gauge(
    'sluice_rollouts_stuck',
    'Those that have waited over 10 minutes, and not for a timer, a person or an analysis.',
    'cluster',
    'step',
  );
  // The rollouts of a cluster that is no longer listed are halted, which must show.
  for (const cluster of new Set([...listed, ...waits.map((each) => each.cluster)])) {
    const own = inCluster(cluster);
    const queue = queues.find((each) => each.cluster === cluster);
    depth.set(own, queue?.depth ?? 0);
    delay.set(own, (queue?.delayMs ?? 0) / 1000);
    for (const step of wait.shape.step.options) {
      const counts = waits.find((each) => each.cluster === cluster && each.step === step);
      waiting.set({ ...own, step }, counts?.waiting ?? 0);
      stuck.set({ ...own, step }, counts?.stuck ?? 0);
    }
  }
  return registry;
}

/** The event loop's percentiles are left out: their timer would wake an idle server 100 times a second. */
function processMetrics(): Registry {
  const register = new Registry();
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: 3_600_000 });
  for (const figure of ['min', 'max', 'mean', 'stddev', 'p50', 'p90', 'p99'])
    register.removeSingleMetric(`nodejs_eventloop_lag_${figure}_seconds`);
  return register;
}
