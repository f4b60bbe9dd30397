import type { Attempt } from '@sluice/application';
import { decodeEvent, inCluster, isRolloutStream, parseRolloutId } from '@sluice/domain';
import type { EventLog } from '@sluice/event-store';
import { occasionsOf } from '@sluice/intake';
import type { Recorded } from '@sluice/saga';
import { Gauge, Histogram, Registry } from 'prom-client';
import { RolloutCounter, RolloutHistogram } from './exposition';
import { timesOf } from './release-times';

const ENDS: readonly string[] = ['ReleasePromoted', 'ReleaseAborted', 'ReleaseSuperseded'];
/** Most releases have fewer events than this, and the whole stream is read for one that has more. */
const LOOK_BACK = 500;
const HOURS = [7200, 14400, 28800];

/** Argo's counters, for what this process does. Each thing is done by one, so sums over all are right. */
export class RolloutMeters {
  private readonly perRollout = {
    passes: new RolloutHistogram('rollout_reconcile', 'Seconds that a pass has taken.'),
    errors: new RolloutCounter('rollout_reconcile_error', 'Passes and status writes that failed.'),
    events: new RolloutCounter('rollout_events_total', 'Events, by their Kubernetes reason.'),
    sent: new RolloutCounter('notification_send_success', 'Notifications that were delivered.'),
    failed: new RolloutCounter('notification_send_error', 'Attempts to deliver one that failed.'),
    attempts: new RolloutHistogram('notification_send', 'Seconds that an attempt has taken.'),
  };
  private readonly registry = processGauges();
  private readonly durations = this.histogram(
    'rollout_duration_seconds',
    'From the request for a revision to the end of its release.',
    [30, 60, 120, 300, 600, 1200, 1800, 3600, ...HOURS],
  );
  private readonly progressions = this.histogram(
    'rollout_progression_duration_seconds',
    'The part of that in which it did not wait for a person.',
    [30, 60, 120, 300, 600, 900, 1800, 3600],
  );
  private readonly pauses = this.histogram(
    'rollout_manual_pause_duration_seconds',
    'The part of that in which it waited for a person.',
    [0, 60, 300, 600, 1800, 3600, ...HOURS],
  );

  constructor(private readonly log: Pick<EventLog, 'read'>) {}

  pass(stream: string, seconds: number): void {
    if (isRolloutStream(stream)) this.perRollout.passes.observe(parseRolloutId(stream), seconds);
  }

  error(stream: string): void {
    if (isRolloutStream(stream)) this.perRollout.errors.inc(parseRolloutId(stream));
  }

  attempt({ notification: { event }, seconds, failure }: Attempt): void {
    const { sent, failed, attempts } = this.perRollout;
    (failure ? failed : sent).inc(event, { type: event.type, reason: event.reason });
    attempts.observe(event, seconds);
  }

  async event(recorded: Recorded): Promise<void> {
    const { stored, before, after } = recorded;
    if (after.standing === 'removed') {
      for (const metric of Object.values(this.perRollout)) metric.forget(after.id);
      return;
    }
    for (const { type, reason } of occasionsOf(stored, recorded))
      this.perRollout.events.inc(after.id, { type, reason });
    const release = before?.release;
    if (!release || !ENDS.includes(stored.type)) return;

    let { events } = await this.log.read(stored.stream, Math.max(0, stored.version - LOOK_BACK));
    if ((events[0]?.at ?? 0) > release.requestedAt)
      ({ events } = await this.log.read(stored.stream, 0));
    const own = events
      .filter(({ at, version }) => at >= release.requestedAt && version <= stored.version)
      .map((each) => ({ ...decodeEvent(each), at: each.at }));
    const { status, totalMs, pausedMs } = timesOf(release, own);
    const labels = { ...inCluster(after.id.cluster), status };
    this.durations.observe(labels, totalMs / 1000);
    this.progressions.observe(labels, (totalMs - pausedMs) / 1000);
    this.pauses.observe(labels, pausedMs / 1000);
  }

  async text(): Promise<string> {
    const texts = Object.values(this.perRollout).map((metric) => metric.text());
    return texts.join('') + (await this.registry.metrics());
  }

  private histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({
      name,
      help,
      buckets,
      labelNames: ['cluster', 'status'],
      registers: [this.registry],
    });
  }
}

/** The two that Argo's dashboard shows. The main port has the rest. */
function processGauges(): Registry {
  const registry = new Registry();
  new Gauge({
    name: 'process_start_time_seconds',
    help: 'When the process started, in seconds since the epoch.',
    registers: [registry],
  }).set(Math.round(performance.timeOrigin / 1000));
  new Gauge({
    name: 'go_memstats_heap_alloc_bytes',
    help: "Bytes in use on the JavaScript heap, under the name that Argo's dashboard asks for.",
    registers: [registry],
    collect(): void {
      this.set(process.memoryUsage().heapUsed);
    },
  });
  return registry;
}
