// One budget of calls to ELBv2 for all workers, and the line of rollouts that wait for it. Pure.

/** Half of the account's rate. The rest is for the controller whose changes are being awaited. */
const CALLS = 5;
/** A little over a second, so that calls which are delayed on the way are still five a second. */
const WINDOW_MS = 1100;
const GAP_MS = WINDOW_MS / CALLS;
/** One that is due back within this is waited for. Others keep their place, and hold nobody up. */
const PUNCTUAL_MS = 500;
const GIVEN_UP_MS = 30_000;
/** Drains that cannot end must not stop every release, so one that has been passed this often goes first. */
const MOST_PASSED = 4;

export interface Asker {
  readonly stream: string;
  /** It is aborting or draining, and goes ahead of those that are not. */
  readonly urgent: boolean;
}

interface Ticket extends Asker {
  readonly backAt: number;
  readonly passed?: number;
}

export interface Budget {
  /** When the last few calls were made, or will be, in order. */
  readonly calls: readonly number[];
  readonly line: readonly Ticket[];
}

export const UNSPENT: Budget = { calls: [], line: [] };

/** The time at which to make the call, or to ask again. */
export type Turn = { readonly budget: Budget } & (
  { readonly callAt: number } | { readonly backAt: number }
);

/** For the first call of a reading, which waits in line. */
export function takeTurn({ calls, line }: Budget, asker: Asker, now: number): Turn {
  const present = stillWaiting(line, now);
  const others = present.filter(({ stream }) => stream !== asker.stream);
  const place = placeOf(asker, present);
  const ahead = others.slice(0, place);
  const rivals = ahead.filter(({ backAt }) => Math.abs(backAt - now) <= PUNCTUAL_MS);
  const spent = calls.filter((at) => at > now - WINDOW_MS);
  if (spent.length + rivals.length < CALLS)
    return book({ calls, line: asker.urgent ? passing(others) : others }, now);
  const backAt = Math.max(nextFree(calls, now), now + GAP_MS / 2) + place * GAP_MS;
  return {
    budget: {
      calls,
      line: [
        ...ahead,
        { ...present.find(({ stream }) => stream === asker.stream), ...asker, backAt },
        ...others.slice(place),
      ],
    },
    backAt,
  };
}

export function stillWaiting(line: Budget['line'], now: number): Budget['line'] {
  return line.filter(({ backAt }) => backAt > now - GIVEN_UP_MS);
}

/** For the further calls of a reading, which must be able to end. */
export function book({ calls, line }: Budget, now: number): Turn {
  const callAt = nextFree(calls, now);
  return { budget: { calls: [...calls, callAt].slice(-CALLS), line }, callAt };
}

/** AWS is throttling, so nobody asks for a while. */
export function exhaust({ calls, line }: Budget, now: number): Turn {
  const spent = Array.from({ length: CALLS }, (_, n) => Math.max(now, calls[n] ?? now));
  return { budget: { calls: spent.sort((a, b) => a - b), line }, backAt: now + WINDOW_MS };
}

/** A clock that has been set back must not stop all calls until it has caught up. */
export function asOf(budget: Budget, now: number): Budget {
  return budget.calls.some((at) => at > now + GIVEN_UP_MS) ? UNSPENT : budget;
}

function nextFree(calls: readonly number[], now: number): number {
  return Math.max(now, (calls.at(-CALLS) ?? -Infinity) + WINDOW_MS);
}

function placeOf(asker: Asker, line: readonly Ticket[]): number {
  const kept = line.findIndex(
    ({ stream, urgent }) => stream === asker.stream && urgent === asker.urgent,
  );
  if (kept >= 0) return kept;
  const others = line.filter(({ stream }) => stream !== asker.stream);
  return asker.urgent ? others.findLastIndex(({ urgent }) => urgent) + 1 : others.length;
}

function passing(line: readonly Ticket[]): readonly Ticket[] {
  const first = line.find(({ urgent, passed = 0 }) => !urgent && passed < MOST_PASSED);
  if (!first) return line;
  const next = { ...first, passed: (first.passed ?? 0) + 1 };
  return next.passed < MOST_PASSED
    ? line.map((ticket) => (ticket === first ? next : ticket))
    : [next, ...line.filter((ticket) => ticket !== first)];
}
