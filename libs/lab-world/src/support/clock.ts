export type Cancel = () => void;

/** Time, in epoch milliseconds. It is virtual on the model and the wall's in the real world. */
export interface Clock {
  now(): number;
  after(ms: number, run: () => void): Cancel;
}

export const wallClock: Clock = {
  now: () => Date.now(),
  after(ms, run) {
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  },
};

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

/** The timers of one owner: it can tell whether any is pending, and end them all. */
export class Timers implements Clock {
  private readonly pending = new Set<Cancel>();
  private stopped = false;

  constructor(private readonly clock: Clock) {}

  get idle(): boolean {
    return this.pending.size === 0;
  }

  now(): number {
    return this.clock.now();
  }

  after(ms: number, run: () => void): Cancel {
    if (this.stopped) return () => undefined;
    const cancel = this.clock.after(ms, () => {
      this.pending.delete(cancel);
      run();
    });
    this.pending.add(cancel);
    return () => {
      this.pending.delete(cancel);
      cancel();
    };
  }

  stop(): void {
    this.stopped = true;
    for (const cancel of this.pending) cancel();
    this.pending.clear();
  }
}

/** Hands values on after a lag. If the lag has shrunk, a value that is overtaken never arrives. */
export function lagged<T>(
  clock: Clock,
  lag: () => number,
  arrive: (value: T) => void,
): (value: T) => void {
  let sent = 0;
  let arrived = 0;
  return (value) => {
    const turn = ++sent;
    clock.after(lag(), () => {
      if (turn < arrived) return;
      arrived = turn;
      arrive(value);
    });
  };
}

/** Runs once for all the calls that come within `ms` of the first. */
export function batched(clock: Clock, ms: number, run: () => void): () => void {
  let waiting = false;
  const fire = (): void => {
    waiting = false;
    run();
  };
  return () => {
    if (waiting) return;
    waiting = true;
    clock.after(ms, fire);
  };
}

let stamped = { second: NaN, text: '' };

/** A time as Kubernetes writes it: whole seconds. */
export function timestamp(ms: number): string {
  const second = Math.floor(ms / 1000);
  if (second !== stamped.second) {
    stamped = { second, text: new Date(second * 1000).toISOString().replace('.000', '') };
  }
  return stamped.text;
}
