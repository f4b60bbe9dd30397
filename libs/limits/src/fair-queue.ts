import { setImmediate } from 'node:timers/promises';
import PQueue from 'p-queue';
import { Overloaded } from './errors';

/** Well within a client's patience, so that work does not begin after its sender has given up. */
const MAX_WAIT_MS = 20_000;

/** Runs a few tasks at a time. Callers take turns, so that one's backlog does not delay another. */
export class FairQueue {
  private readonly shared: PQueue;
  private readonly byCaller = new Map<string, PQueue>();

  constructor(private readonly limits: { readonly perCaller: number; readonly total: number }) {
    this.shared = new PQueue({ concurrency: limits.total });
  }

  /** Rejects with `Overloaded`, and does not run the task, if its turn comes too late. */
  run<Result>(caller: string, task: () => Result | Promise<Result>): Promise<Result> {
    const since = performance.now();
    const start = async (): Promise<Result> => {
      // Tasks that wait for nothing would otherwise run back to back, and no socket would be read.
      await setImmediate();
      if (performance.now() - since > MAX_WAIT_MS)
        throw new Overloaded(`the request waited over ${MAX_WAIT_MS / 1000} s behind others`);
      return task();
    };
    return this.queueOf(caller).add(() => this.shared.add(start));
  }

  private queueOf(caller: string): PQueue {
    const known = this.byCaller.get(caller);
    if (known) return known;
    const queue = new PQueue({ concurrency: this.limits.perCaller });
    this.byCaller.set(caller, queue);
    return queue.once('idle', () => this.byCaller.delete(caller));
  }
}
