import type { Note, SharedCache } from '@sluice/event-store';
import { paceMs } from './budget';
import type { SharedBudget } from './shared-budget';

/** An answer, and the log's time from before it was asked for. It is never newer than that. */
export interface Dated<Value> {
  readonly at: number;
  readonly value: Value;
}

/** Which answers to other rollouts' questions will do. */
export interface Freshness {
  readonly since: number;
  readonly withinMs: number;
  /** While many wait for the budget, the question is asked seldom, so that each answer serves more of them. */
  readonly isPaced?: boolean | undefined;
}

/** A question for AWS whose last answer any worker may have left in the cache. */
export class SharedQuestion<Value> {
  constructor(
    private readonly cache: SharedCache,
    private readonly key: string,
    private readonly freshness: Freshness,
  ) {}

  look(): Promise<Note> {
    return this.cache.look(this.key);
  }

  /** It is dropped if another worker has left one since `note`. */
  async leave(note: Note, answer: Dated<Value>): Promise<void> {
    await this.cache.post(this.key, note, answer);
  }

  freshAnswerIn(note: Note): Dated<Value> | undefined {
    const { since, withinMs } = this.freshness;
    const last = this.lastAnswerIn(note);
    return last && last.at >= Math.max(since, note.now - withinMs) ? last : undefined;
  }

  /** The milliseconds until it may be asked again. */
  async pacedForMs(note: Note, budget: SharedBudget): Promise<number> {
    const last = this.freshness.isPaced && this.lastAnswerIn(note);
    return last ? Math.max(0, last.at + paceMs(await budget.countWaiting()) - note.now) : 0;
  }

  /** One from the future is from before the clock was set back. */
  private lastAnswerIn(note: Note): Dated<Value> | undefined {
    const last = note.value as Dated<Value> | undefined;
    return last && last.at <= note.now ? last : undefined;
  }
}
