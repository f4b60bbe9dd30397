// The steps `until` and `hold`. Each rejects, and says why, if its checks fail.
import { sleep, type Cancel, type Clock } from '@sluice/lab-world';
import type { Mismatch } from './checks';

export const DEFAULT_WITHIN_MS = 120_000;

/** What a script watches: one rollout, or a train. */
export interface Watched {
  readonly clock: Clock;
  readonly pollMs: number;
  askStatus(): Promise<void>;
  onChange(observe: () => void): Cancel;
  failure(what: string): Error;
}

export async function waitFor(
  watched: Watched,
  withinMs: number,
  mismatch: () => Mismatch | Promise<Mismatch>,
): Promise<void> {
  const { clock, pollMs } = watched;
  for (const deadline = clock.now() + withinMs; ; await sleep(clock, pollMs)) {
    await watched.askStatus();
    const found = await mismatch();
    if (!found) return;
    if (clock.now() >= deadline) throw watched.failure(`after ${withinMs / 1000} s, ${found}`);
  }
}

/** A status has to be polled. All else is checked at every change in the world too. */
export async function hold(
  watched: Watched,
  forMs: number,
  mismatch: () => Mismatch,
): Promise<void> {
  const { clock, pollMs } = watched;
  const start = clock.now();
  let found: Mismatch;
  const check = (): void => {
    const now = mismatch();
    if (now) found ??= `after ${(clock.now() - start) / 1000} s, ${now}`;
  };
  await watched.askStatus();
  const stop = watched.onChange(check);
  for (check(); !found && clock.now() < start + forMs; check()) {
    await sleep(clock, Math.min(pollMs, start + forMs - clock.now()));
    await watched.askStatus();
  }
  stop();
  if (found) throw watched.failure(found);
}
