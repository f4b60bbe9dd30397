import type { Wake } from '@sluice/saga';

/** A rollout that waits to ask AWS. */
export interface Waiter {
  /** Asked when its wait is over. 0 means that the rollout should come. */
  nextWaitMs(): Promise<number>;
  /** For a question that another rollout's reading can answer. */
  isAnswered?(): Promise<boolean>;
}

const ANSWER_POLL_MS = 2000;
/** In case this worker dies. */
const FALLBACK_MS = 15_000;

/**
 * Wakes a rollout when its turn to ask AWS comes, or another's reading has answered it. A place in line moves
 * as aborts and drains go ahead, and a pass for each look at it would read the whole cluster again.
 */
export class LineWatcher {
  /** A pass may have several questions, and comes back for the first that can be answered. */
  private readonly waiters = new Map<string, Set<Waiter>>();
  private wake: Wake | undefined;

  constructor(private readonly sleep: (ms: number) => Promise<void>) {}

  /** Returns the function that stops it. */
  start(wake: Wake): () => void {
    this.wake = wake;
    return () => {
      this.wake = undefined;
      this.waiters.clear();
    };
  }

  /** Returns the milliseconds after which the rollout should come by itself. */
  watch(stream: string, firstMs: number, waiter: Waiter): number {
    if (!this.wake) return firstMs;
    const waiters = this.waiters.get(stream) ?? new Set<Waiter>();
    const isNew = !waiters.has(waiter);
    this.waiters.set(stream, waiters.add(waiter));
    if (isNew) void this.follow(stream, firstMs, waiter);
    return Math.max(firstMs, FALLBACK_MS);
  }

  /** For a rollout whose pass has begun anyway. */
  forget(stream: string): void {
    this.waiters.delete(stream);
  }

  private async follow(stream: string, firstMs: number, waiter: Waiter): Promise<void> {
    const isWanted = (): boolean => this.waiters.get(stream)?.has(waiter) ?? false;
    try {
      for (let leftMs = firstMs; leftMs > 0;) {
        const stepMs = waiter.isAnswered ? Math.min(leftMs, ANSWER_POLL_MS) : leftMs;
        await this.sleep(stepMs);
        if (!isWanted() || (await waiter.isAnswered?.())) break;
        leftMs = leftMs - stepMs || (await waiter.nextWaitMs());
      }
    } catch {
      // The pass will meet the same failure, and report it.
    }
    if (!isWanted()) return;
    this.forget(stream);
    this.wake?.(stream);
  }
}
