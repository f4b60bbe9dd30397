import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { PostgresMembership } from '@sluice/event-store';
import { Shard } from '@sluice/saga';
import { setTimeout as sleep } from 'node:timers/promises';

const EVERY_MS = 1000;

/** Tells the other workers that this one is running, and keeps its shard in step with them. */
@Injectable()
export class Heartbeat implements OnApplicationShutdown {
  private beating: Promise<void> | undefined;

  constructor(
    @Inject(PostgresMembership) private readonly membership: PostgresMembership,
    @Inject(Shard) private readonly shard: Shard,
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
    while (!signal.aborted) {
      await this.membership.renew().then((peers) => this.shard.setPeers(peers), ignore);
      await sleep(EVERY_MS, undefined, { signal }).catch(ignore);
    }
    await this.membership.leave().catch(ignore);
  }
}
