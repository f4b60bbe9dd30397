import PQueue from 'p-queue';
import { pause } from '../pause';

const LEAST_AT_ONCE = 2;
/** One worker's thread cannot get through more than one reading in this time. */
const THREAD_MS = 25;
/** A cluster that hangs must not keep passes waiting here until their leases have run out. */
const LONGEST_TURN_MS = 1000;

/**
 * Lets only as many passes read one cluster at once as it takes to keep the worker busy: few for a cluster
 * nearby, and more for a distant one. Any more would only queue at the API server, ahead of an abort's calls.
 */
export class ReadLimiter {
  private readonly turns = new PQueue({ concurrency: LEAST_AT_ONCE });
  private quickestMs = Infinity;

  readonly inTurn = <Result>(read: () => Promise<Result>): Promise<Result> =>
    new Promise((resolve, reject) => {
      void this.turns.add(() =>
        Promise.race([this.timed(read).then(resolve, reject), pause(LONGEST_TURN_MS)]),
      );
    });

  private async timed<Result>(read: () => Promise<Result>): Promise<Result> {
    const start = performance.now();
    const result = await read();
    this.quickestMs = Math.min(this.quickestMs, performance.now() - start);
    this.turns.concurrency = LEAST_AT_ONCE + Math.floor(this.quickestMs / THREAD_MS);
    return result;
  }
}
