// One budget of calls to ELBv2 for all workers, and the line of rollouts that wait for it. Pure.

/** Half of the account's rate. The rest is for the controller whose changes are being awaited. */
const CALLS = 5;
/** A call counts until this long after its reply, so no delay on the way can bunch six in a second. */
const WINDOW_MS = 1010;
/** One whose worker never reports its end is taken to have timed out by then. */
const LONGEST_CALL_MS = 6000;
const GAP_MS = WINDOW_MS / CALLS;
/** One that is due back within this is waited for. Others keep their place, and hold nobody up. */
const PUNCTUAL_MS = 500;
const GIVEN_UP_MS = 30_000;
/** Drains that cannot end must not stop every release, so one that has been passed this often goes first. */
const MOST_PASSED = 4;
const SLOWEST_PACE_MS = 15_000;

export interface Asker {
  readonly stream: string;
  /** It is aborting or draining, and goes ahead of those that are not. */
  readonly urgent: boolean;
  /** It is aborting or rolling back, and its next write may depend on the reading. So it waits for no others. */
  readonly isEmergency?: boolean | undefined;
}

interface Ticket extends Asker {
  readonly backAt: number;
  readonly passed?: number;
}

export interface Budget {
  /** When the last few calls ended, or will have at the latest. */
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
  const ahead = others.slice(0, placeOf(asker, present));
  const rivals = ahead.filter(({ backAt }) => Math.abs(backAt - now) <= PUNCTUAL_MS);
  if (stillCounted(calls, now).length + rivals.length < CALLS)
    return begin({ calls, line: asker.urgent ? passing(others) : others }, now);
  // One that is overdue has most likely been served by another's reading, and needs no turn.
  const expected = ahead.filter(({ backAt }) => backAt >= now - PUNCTUAL_MS).length;
  const backAt = Math.max(nextFree(calls, now), now + GAP_MS / 2) + expected * GAP_MS;
  return { budget: { calls, line: withTicket(present, asker, backAt) }, backAt };
}

/** As `takeTurn`, for one that is not ready to call. Its `backAt` is `now` if it could have. */
export function holdPlace(budget: Budget, asker: Asker, now: number): Turn {
  // Another worker's pass has found an abort since, whose place must not be given up.
  if (!asker.urgent && budget.line.some(({ stream, urgent }) => stream === asker.stream && urgent))
    return { budget, backAt: now };
  const turn = takeTurn(budget, asker, now);
  if ('backAt' in turn) return turn;
  const present = stillWaiting(budget.line, now);
  return { budget: { ...budget, line: withTicket(present, asker, now) }, backAt: now };
}

function withTicket(line: Budget['line'], asker: Asker, backAt: number): Budget['line'] {
  const ticket = { ...line.find(({ stream }) => stream === asker.stream), ...asker, backAt };
  const others = line.filter(({ stream }) => stream !== asker.stream);
  return others.toSpliced(placeOf(asker, line), 0, ticket);
}

export function stillWaiting(line: Budget['line'], now: number): Budget['line'] {
  return line.filter(({ backAt }) => backAt > now - GIVEN_UP_MS);
}

/**
 * The least time between two readings of one listener, while `waiting` rollouts stand in line. They would
 * wait about that long anyway, and all that have written meanwhile can share the next reading.
 */
export function paceMs(waiting: number): number {
  return waiting <= CALLS ? 0 : Math.min(SLOWEST_PACE_MS, 2 * waiting * GAP_MS);
}

/** For the further calls of a reading, which must be able to end, and so wait at the head of the line. */
export function followOn({ calls, line }: Budget, { stream }: Asker, now: number): Turn {
  const others = line.filter((ticket) => ticket.stream !== stream);
  if (stillCounted(calls, now).length < CALLS) return begin({ calls, line: others }, now);
  const backAt = nextFree(calls, now);
  return { budget: { calls, line: [{ stream, urgent: true, backAt }, ...others] }, backAt };
}

function begin({ calls, line }: Budget, now: number): Turn {
  const budget = { calls: [...stillCounted(calls, now), now + LONGEST_CALL_MS], line };
  return { budget, callAt: now };
}

/** The call that was begun at `callAt` has had its reply, or has failed. */
export function end({ calls, line }: Budget, callAt: number, now: number): Turn {
  const own = calls.indexOf(callAt + LONGEST_CALL_MS);
  return { budget: { calls: [...calls.filter((_, n) => n !== own), now], line }, callAt };
}

/** AWS is throttling, so nobody asks for a while. */
export function exhaust({ calls, line }: Budget, now: number): Turn {
  const underWay = calls.filter((at) => at > now);
  const spent = Array.from({ length: CALLS }, (_, n) => underWay[n] ?? now);
  return { budget: { calls: spent, line }, backAt: now + WINDOW_MS };
}

/** A clock that has been set back must not stop all calls until it has caught up. */
export function asOf(budget: Budget, now: number): Budget {
  return budget.calls.some((at) => at > now + GIVEN_UP_MS) ? UNSPENT : budget;
}

function stillCounted(calls: readonly number[], now: number): readonly number[] {
  return calls.filter((at) => at > now - WINDOW_MS);
}

/** At the soonest, since a call that is under way may end at any moment. */
function nextFree(calls: readonly number[], now: number): number {
  const fifthLast = [...calls].sort((a, b) => a - b).at(-CALLS) ?? -Infinity;
  return Math.max(now, Math.min(fifthLast, now) + WINDOW_MS);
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
