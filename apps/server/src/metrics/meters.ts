import { type ListedCluster } from '@sluice/application';
import { type Dated, deselectedAt, laneEmptiedAt } from '@sluice/audit';
import { decodeEvent, DEFAULT_CLUSTER, inCluster, type RolloutEvent } from '@sluice/domain';
import type { EventLog, StoredEvent } from '@sluice/event-store';
import { ELBV2_ACTIONS, type Elbv2Action, type Elbv2Error } from '@sluice/routers';
import type { Recorded } from '@sluice/saga';
import { Counter, Histogram, Registry } from 'prom-client';

const SECONDS = [1, 2, 5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800, 3600];
const OUTCOMES: Partial<Record<RolloutEvent['type'], string>> = {
  ReleasePromoted: 'promoted',
  ReleaseAborted: 'aborted',
  ReleaseSuperseded: 'superseded',
};
/** Of several routers' evidence, the first of these names the shift: it says least of the routers. */
const EVIDENCE = ['attestation', 'time', 'elbv2-rules', 'route-status'] as const;
/** How many events back the start of a drain is looked for. */
const LOOK_BACK = 200;

/** Counts what this process does. An event is appended by one process, so sums over all are right. */
export class Meters {
  readonly registry = new Registry();

  private readonly releases = new Counter({
    name: 'sluice_releases_total',
    help: 'Releases that have ended.',
    labelNames: ['cluster', 'outcome'],
    registers: [this.registry],
  });
  private readonly drains = new Histogram({
    name: 'sluice_drain_seconds',
    help: 'From the decision to take traffic away, by a weight or a selector, until it has left.',
    labelNames: ['cluster', 'by'],
    buckets: SECONDS,
    registers: [this.registry],
  });
  private readonly lags = new Histogram({
    name: 'sluice_verification_lag_seconds',
    help: 'From the write of a weight until it is confirmed.',
    labelNames: ['cluster', 'evidence'],
    buckets: SECONDS,
    registers: [this.registry],
  });
  private readonly awsCalls = new Counter({
    name: 'sluice_aws_calls_total',
    help: 'Calls to ELBv2.',
    labelNames: ['cluster', 'action', 'result'],
    registers: [this.registry],
  });

  /** The default cluster's series have no `cluster`. */
  constructor(
    private readonly log: Pick<EventLog, 'read'>,
    clusters: readonly ListedCluster[] = [{ name: DEFAULT_CLUSTER }],
  ) {
    // `rate` overlooks the first rise of a series that did not begin at 0.
    for (const own of clusters.map(({ name }) => inCluster(name))) {
      for (const outcome of Object.values(OUTCOMES)) this.releases.inc({ ...own, outcome }, 0);
      for (const by of ['weight', 'selector']) this.drains.zero({ ...own, by });
      for (const evidence of EVIDENCE) this.lags.zero({ ...own, evidence });
      for (const action of ELBV2_ACTIONS) {
        for (const result of ['ok', 'throttled', 'failed'])
          this.awsCalls.inc({ ...own, action, result }, 0);
      }
    }
  }

  readonly awsCall = (cluster: string, action: Elbv2Action, failure?: Elbv2Error): void => {
    const result = failure?.isThrottle ? 'throttled' : failure ? 'failed' : 'ok';
    this.awsCalls.inc({ ...inCluster(cluster), action, result });
  };

  async event({ stored, event, before, after }: Recorded): Promise<void> {
    const own = inCluster(after.id.cluster);
    const observe = (histogram: Histogram, labels: object, since: number | undefined): void => {
      if (since !== undefined) histogram.observe({ ...own, ...labels }, (stored.at - since) / 1000);
    };
    const outcome = OUTCOMES[event.type];
    const stage = before?.intent.traffic?.stage;
    if (outcome) {
      this.releases.inc({ ...own, outcome });
    } else if (event.type === 'TrafficVerified' && stage?.name === 'written') {
      const evidence = EVIDENCE.find((each) => event.evidence.some(({ kind }) => kind === each));
      if (evidence) observe(this.lags, { evidence }, stage.at);
    } else if (event.type === 'TrafficSettled') {
      for (const lane of event.drained)
        observe(this.drains, { by: 'weight' }, laneEmptiedAt(await this.before(stored), lane));
    } else if (event.type === 'RevisionDrained') {
      observe(this.drains, { by: 'selector' }, deselectedAt(await this.before(stored), event));
    }
  }

  /** From the log, since another worker may have begun the drain. */
  private async before({ stream, version }: StoredEvent): Promise<readonly Dated[]> {
    const { events } = await this.log.read(stream, Math.max(0, version - LOOK_BACK));
    return events
      .filter((each) => each.version < version)
      .map((each) => ({ ...decodeEvent(each), at: each.at }));
  }
}
