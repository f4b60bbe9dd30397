// Prometheus's text format, for metrics with series for each rollout. prom-client would format every
// series again at each scrape. Here a rollout's lines are kept until they change.
import { formatRolloutId, type RolloutId } from '@sluice/domain';

export type Labels = Readonly<Record<string, string>>;

export function sample(metric: string, labels: Labels, value: number): string {
  const pairs = Object.entries(labels).map(
    ([name, text]) => `${name}="${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  );
  // Joined, since a string that is made with + keeps all of its pieces in memory.
  return [metric, '{', pairs.join(), '} ', value, '\n'].join('');
}

export function heading(metric: string, type: string, help: string): string {
  return `# HELP ${metric} ${help}\n# TYPE ${metric} ${type}\n`;
}

/** The default cluster's series have no `cluster`, so their labels are exactly Argo's. */
export function labelsOf({ cluster, namespace, name }: RolloutId): Labels {
  return { ...(cluster && { cluster }), namespace, name };
}

abstract class RolloutMetric<Value> {
  private readonly rollouts = new Map<string, { value: Value; text: string }>();

  constructor(
    protected readonly metric: string,
    private readonly heading: string,
  ) {}

  forget(id: RolloutId): void {
    this.rollouts.delete(formatRolloutId(id));
  }

  text(): string {
    return this.heading + Array.from(this.rollouts.values(), ({ text }) => text).join('');
  }

  protected lookUp(id: RolloutId): Value | undefined {
    return this.rollouts.get(formatRolloutId(id))?.value;
  }

  protected set(id: RolloutId, value: Value, lines: readonly string[]): void {
    this.rollouts.set(formatRolloutId(id), { value, text: lines.join('') });
  }
}

export class RolloutCounter extends RolloutMetric<Map<string, { labels: Labels; count: number }>> {
  constructor(metric: string, help: string) {
    super(metric, heading(metric, 'counter', help));
  }

  inc(id: RolloutId, more: Labels = {}): void {
    const series = this.lookUp(id) ?? new Map<string, { labels: Labels; count: number }>();
    const key = JSON.stringify(more);
    series.set(key, {
      labels: { ...labelsOf(id), ...more },
      count: (series.get(key)?.count ?? 0) + 1,
    });
    const lines = [...series.values()].map(({ labels, count }) =>
      sample(this.metric, labels, count),
    );
    this.set(id, series, lines);
  }
}

/** Argo's, in seconds. */
const BOUNDS = [0.01, 0.15, 0.25, 0.5, 1, Infinity];

export class RolloutHistogram extends RolloutMetric<{ counts: readonly number[]; sum: number }> {
  constructor(metric: string, help: string) {
    super(metric, heading(metric, 'histogram', help));
  }

  observe(id: RolloutId, seconds: number): void {
    const labels = labelsOf(id);
    const before = this.lookUp(id);
    const counts = BOUNDS.map((bound, n) => (before?.counts[n] ?? 0) + Number(seconds <= bound));
    const sum = (before?.sum ?? 0) + seconds;
    const buckets = BOUNDS.map((bound, n) => {
      const le = bound === Infinity ? '+Inf' : String(bound);
      return sample(`${this.metric}_bucket`, { ...labels, le }, counts[n] ?? 0);
    });
    this.set(id, { counts, sum }, [
      ...buckets,
      sample(`${this.metric}_sum`, labels, sum),
      sample(`${this.metric}_count`, labels, counts.at(-1) ?? 0),
    ]);
  }
}
