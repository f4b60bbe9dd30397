import type { SharedCache } from '@sluice/event-store';
import { asOf, type Budget, stillWaiting, type Turn, UNSPENT } from './budget';

export interface Changed {
  readonly turn: Turn;
  /** The log's time. */
  readonly now: number;
}

interface Request {
  change(budget: Budget, now: number): Turn;
  resolve(changed: Changed): void;
  reject(error: unknown): void;
}

/** One account's budget, in the cache that all workers share. */
export class SharedBudget {
  private readonly key: string;
  private readonly requests: Request[] = [];

  /** Absent `account`: the default cluster's. */
  constructor(
    private readonly cache: SharedCache,
    account?: string,
  ) {
    this.key = account === undefined ? 'elbv2 budget' : `elbv2 budget ${account}`;
  }

  /** How many rollouts, of all workers, wait in line for a call. */
  async countWaiting(): Promise<number> {
    const { now, value = UNSPENT } = await this.cache.look(this.key);
    return stillWaiting((value as Budget).line, now).length;
  }

  /** Changes that come together are written together. Each by itself, a long line would keep outrunning itself. */
  change(change: Request['change']): Promise<Changed> {
    return new Promise((resolve, reject) => {
      if (this.requests.push({ change, resolve, reject }) === 1) void this.writeAll();
    });
  }

  private async writeAll(): Promise<void> {
    const { cache, key, requests } = this;
    while (requests.length > 0) {
      const batch = [...requests];
      try {
        const note = await cache.look(key);
        const { now, value = UNSPENT } = note;
        let budget = asOf(value as Budget, now);
        // Only those from before the clock was read: the end of a call must not be dated too early.
        const turns = batch.map(({ change }) => {
          const turn = change(budget, now);
          ({ budget } = turn);
          return turn;
        });
        // An attempt fails only when another worker's has succeeded.
        if (!(await cache.post(key, note, budget))) continue;
        for (const turn of turns) requests.shift()?.resolve({ turn, now });
      } catch (error) {
        for (const { reject } of requests.splice(0)) reject(error);
      }
    }
  }
}
