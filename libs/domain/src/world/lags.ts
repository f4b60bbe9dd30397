// How long a rollout's load balancer has lately taken to show a change. A call to AWS before that would only
// spend the account's budget on a no. A lag says when to ask and never answers, so safety does not rest on it.

/** New weights on every rule, or a new pod healthy in its target groups. */
export type Change = 'rules' | 'health';

export interface Awaited {
  readonly change: Change;
  /** When the change was set in motion. */
  readonly since: number;
}

export interface Lag {
  /** Absent until one change has been seen through. */
  readonly ms?: number | undefined;
  /** How many changes in a row were there at the first look, so that the real lag may be far less. */
  readonly early?: number | undefined;
  /** The latest look that did not find the change. */
  readonly missed?: { readonly since: number; readonly at: number } | undefined;
  /** The start of a wait in which AWS could not say, as while a load balancer is being made. It teaches nothing. */
  readonly disturbed?: number | undefined;
}

export type Lags = Readonly<Partial<Record<Change, Lag>>>;

export interface Look extends Awaited {
  readonly at: number;
  readonly found: 'there' | 'missing' | 'unknown';
}

/** So much time is lost at most, when a load balancer has become quick again. */
const LONGEST_MS = 30_000;
/** A look that comes later than this, as after a wait for the budget, says nothing of a shorter lag. */
const PUNCTUAL_MS = 1000;
const MARGIN_MS = 250;

/** When the first look is due, if that is still to come. */
export function firstLookAt(
  lags: Lags | undefined,
  { change, since }: Awaited,
  now: number,
): number | undefined {
  const at = since + (lags?.[change]?.ms ?? 0);
  // A pod's times are from its node's clock, which may be ahead by any amount.
  return since <= now + PUNCTUAL_MS && now < at ? at : undefined;
}

export function withLook(lags: Lags | undefined, look: Look): Lags {
  return { ...lags, [look.change]: learn(lags?.[look.change] ?? {}, look) };
}

function learn({ ms, early = 0, missed, disturbed }: Lag, { since, at, found }: Look): Lag {
  if (found === 'unknown' || disturbed === since) return { ms, disturbed: since };
  if (found === 'missing') return { ms, missed: { since, at } };
  if (missed?.since === since) {
    // One incident must not slow every release after it, so a lag at most doubles.
    const most = Math.min(LONGEST_MS, 2 * (ms ?? Infinity) + PUNCTUAL_MS);
    return { ms: Math.max(0, Math.min(most, at - since, missed.at - since + MARGIN_MS)) };
  }
  if (!ms || at > since + ms + PUNCTUAL_MS) return { ms, early };
  // It shrinks by a sixteenth, then by an eighth, and so on up to a half, until a look comes too soon.
  return { ms: Math.floor(ms * (1 - 2 ** Math.min(early, 3) / 16)), early: early + 1 };
}
