import PQueue from 'p-queue';
import { pause } from '../pause';

const LEAST_AT_ONCE = 2;
/** One worker's thread cannot get through more than one reading in this time. */
const THREAD_MS = 25;
/** A pass that waits here holds its lease, and an abort of that very rollout waits with it. */
const LONGEST_WAIT_MS = 2000;

/**
 * Lets only as many passes read one cluster at once as it takes to keep the worker busy: few for a cluster
 * nearby, and more for a distant one. Any more would only queue at the API server, ahead of an abort's calls.
 */
export class ReadLimiter {
  private readonly turns = new PQueue({ concurrency: LEAST_AT_ONCE });
  private quickestMs = Infinity;

  readonly inTurn = async <Result>(read: () => Promise<Result>): Promise<Result> => {
    let reading: Promise<Result> | undefined;
    const begin = (): Promise<Result> => (reading ??= this.timed(read));
    return Promise.race([
      this.turns.add(async () => (reading ? undefined : begin())),
      pause(LONGEST_WAIT_MS),
    ]).then(begin);
  };

  private async timed<Result>(read: () => Promise<Result>): Promise<Result> {
    const start = performance.now();
    const result = await read();
    this.quickestMs = Math.min(this.quickestMs, performance.now() - start);
    this.turns.concurrency = LEAST_AT_ONCE + Math.floor(this.quickestMs / THREAD_MS);
    return result;
  }
}
