import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { PostgresMembership } from '@sluice/event-store';
import { Shard } from '@sluice/saga';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectedClusters } from '../clusters/connect';

const EVERY_MS = 1000;
const BEATS_PER_PROBE = 5;

/** Tells the other workers that this one is running, and keeps its shard in step with them. */
@Injectable()
export class Heartbeat implements OnApplicationShutdown {
  private beating: Promise<void> | undefined;
  /** A worker that cannot reach a cluster must not keep namespaces from those that can. */
  private isCutOff = false;

  constructor(
    @Inject(PostgresMembership) private readonly membership: PostgresMembership,
    @Inject(Shard) private readonly shard: Shard,
    @Inject(ConnectedClusters) private readonly clusters: ConnectedClusters,
  ) {}

  start(signal: AbortSignal): void {
    this.beating = this.beatUntil(signal);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.beating;
  }

  /** The sweep of passes tells of a database that is away. */
  private async beatUntil(signal: AbortSignal): Promise<void> {
    const ignore = (): void => undefined;
    for (let beats = 1; !signal.aborted; beats++) {
      if (beats % BEATS_PER_PROBE === 0 && (this.isCutOff || !this.shard.isWhole))
        void this.probe();
      await this.beat().catch(ignore);
      await sleep(EVERY_MS, undefined, { signal }).catch(ignore);
    }
    await this.membership.leave().catch(ignore);
  }

  private async beat(): Promise<void> {
    if (!this.isCutOff) return this.shard.setPeers(await this.membership.renew());
    this.shard.setPeers([]);
    await this.membership.leave();
  }

  private async probe(): Promise<void> {
    const replies = await Promise.allSettled(this.clusters.all.map(({ kube }) => kube.now()));
    this.isCutOff = replies.some(({ status }) => status === 'rejected');
  }
}
