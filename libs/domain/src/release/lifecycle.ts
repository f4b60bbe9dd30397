// Where a rollout is with its releases. A transition moves no pod and no weight. It only changes the
// goal, which the steps then chase.
//
//     idle         a revision is requested                       -> queued
//     queued       it starts                                     -> running
//                  it is dropped, for the stable revision        -> idle
//     running      it is promoted                                -> idle, or queued if another waits
//                  it is superseded, or aborted as another waits -> withdrawing
//     withdrawing  the revision that waits starts                -> running
//     any          what runs or waits is aborted                 -> aborted
//                  a rollback, or a dead stable is replaced      -> withdrawing
//     aborted      a retry, or another revision                  -> withdrawing
//
// No event marks the end of a withdrawal, so that state lasts until the next release starts. The tag
// makes illegal combinations impossible to write. Most code reads the fields.
import type { Analyses, Step } from '../events/config';
import { type HeldStep } from '../events/gates';
import type { Hash } from '../events/values';

export type Lifecycle =
  /** The stable revision is the one that is wanted. */
  | State<'idle'>
  /** A revision waits for its lane to drain, or for a freeze to end. */
  | State<'queued', { waiting: Waiting }>
  | State<'running', { release: Release; waiting: Waiting | undefined }>
  /** The last release was cut short, so the steps from now on are compensations. */
  | State<'withdrawing', { compensating: true; waiting: Waiting | undefined }>
  /** The same, and nothing starts until someone retries it or asks for another revision. */
  | State<'aborted', { compensating: true; aborted: Abort }>;

/** A field that is not a state's own is empty, so it can be read in any state and set in none. */
const EMPTY = {
  release: undefined,
  waiting: undefined,
  aborted: undefined,
  compensating: false,
} as const;
type State<Name, Own = object> = Readonly<
  { lifecycle: Name } & Omit<typeof EMPTY, keyof Own> & Own
>;

export interface Release {
  readonly revision: Hash;
  readonly steps: readonly Step[];
  /** Absent if the release is excused from them. */
  readonly analyses: Analyses | undefined;
  readonly requestedAt: number;
  /** Whether it goes back to a revision that was stable before the present one. */
  readonly isRollback: boolean;
  /** It has begun while new wiring waited, as the fix for a dead stable, and ends under the old. */
  readonly precedesWiring: boolean;
  /** One past the last step is the promotion. */
  readonly step: number;
  readonly stepAt: number;
  /** The progress deadline counts from here. See deadline.ts. */
  readonly progressAt: number;
  readonly overdue: boolean;
  /** Why this step's experiment cannot be run. */
  readonly blocked?: string | undefined;
  /** It would have left this step, but for a gate. */
  readonly held?: HeldStep | undefined;
}

export interface Waiting {
  readonly revision: Hash;
  readonly since: number;
  /** Whether a full promotion was asked for before it could start. */
  readonly full: boolean;
  readonly overridden?: boolean;
}

export interface Abort {
  readonly revision: Hash;
  readonly reason: string;
}

export function atRest(waiting?: Waiting): Lifecycle {
  return waiting ? { ...EMPTY, lifecycle: 'queued', waiting } : { ...EMPTY, lifecycle: 'idle' };
}

export function running(release: Release, waiting: Waiting | undefined): Lifecycle {
  return { ...EMPTY, lifecycle: 'running', release, waiting };
}

export function withdrawing(waiting: Waiting | undefined): Lifecycle {
  return { ...EMPTY, lifecycle: 'withdrawing', compensating: true, waiting };
}

export function abortedWith(aborted: Abort): Lifecycle {
  return { ...EMPTY, lifecycle: 'aborted', compensating: true, aborted };
}

/** Another revision waits, or none does. Either ends an abort, and leaves a release running. */
export function withWaiting(
  { release, compensating }: { readonly release?: Release; readonly compensating: boolean },
  waiting: Waiting | undefined,
): Lifecycle {
  if (release) return running(release, waiting);
  return compensating ? withdrawing(waiting) : atRest(waiting);
}

/** It changes nothing unless a release runs. */
export function changeRelease<Whole extends Lifecycle>(
  state: Whole,
  change: Partial<Release>,
): Whole {
  return state.release ? { ...state, release: { ...state.release, ...change } } : state;
}

/** The same for a revision that waits. */
export function changeWaiting<Whole extends Lifecycle>(
  state: Whole,
  change: Partial<Waiting>,
): Whole {
  return state.waiting ? { ...state, waiting: { ...state.waiting, ...change } } : state;
}
