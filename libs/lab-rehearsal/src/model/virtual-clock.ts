import type { Cancel, Clock } from '@sluice/lab-world';

interface Timer {
  readonly at: number;
  readonly turn: number;
  run: (() => void) | undefined;
}

const EPOCH = Date.UTC(2030, 0, 1);
const TIMERS_PER_TURN = 8192;

// A tick that is queued from a promise runs only when no promise is left to run.
const promisesDrained = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));
const eventLoopTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));
const earlier = (a: Timer, b: Timer): boolean => a.at < b.at || (a.at === b.at && a.turn < b.turn);

/**
 * Time that jumps to the next timer whenever every promise has run as far as it can. Code that
 * waits only on this clock runs in the same order every time.
 */
export class VirtualClock implements Clock {
  private time = EPOCH;
  private turns = 0;
  private readonly heap: Timer[] = [];

  now(): number {
    return this.time;
  }

  after(ms: number, run: () => void): Cancel {
    const timer: Timer = { at: this.time + Math.max(0, Math.ceil(ms)), turn: this.turns++, run };
    this.push(timer);
    return () => {
      timer.run = undefined;
    };
  }

  /** Lets time pass until `story` settles. A timer that throws ends the run with its error. */
  async run<T>(story: Promise<T>): Promise<T> {
    let settled = false;
    const settle = (): boolean => (settled = true);
    story.then(settle, settle);
    for (let count = 0; ; count++) {
      // The real event loop gets a turn now and then, so that Ctrl-C is heard.
      await (count % TIMERS_PER_TURN === 0 ? eventLoopTurn() : promisesDrained());
      if (settled) return story;
      let timer = this.pop();
      while (timer && !timer.run) timer = this.pop();
      if (!timer?.run) throw new Error('the story waits for something that no timer will bring');
      this.time = timer.at;
      timer.run();
    }
  }

  private push(timer: Timer): void {
    const { heap } = this;
    let place = heap.length;
    while (place > 0) {
      const parent = heap[(place - 1) >> 1];
      if (!parent || earlier(parent, timer)) break;
      heap[place] = parent;
      place = (place - 1) >> 1;
    }
    heap[place] = timer;
  }

  private pop(): Timer | undefined {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (!last || last === first) return first;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      const left = heap[child];
      const right = heap[child + 1];
      const next = left && right && earlier(right, left) ? right : left;
      if (!next || earlier(last, next)) break;
      heap[place] = next;
      place = next === left ? child : child + 1;
    }
    heap[place] = last;
    return first;
  }
}
