import type { RolloutEvent } from '../events/events';
import { type GateStatus } from '../gates/verdict';
import type { Effect, MeasurementTask, Probe } from './effects';

/** What a part of the planner proposes. Nothing after the first `record` is looked at. */
export type Move =
  | { readonly record: readonly RolloutEvent[] }
  | { readonly effect: Effect }
  | { readonly probe: Probe }
  | { readonly task: MeasurementTask }
  | { readonly wait: PlannedWait }
  | { readonly wakeAt: number };

export type Moves<Result = void> = Generator<Move, Result, undefined>;

export interface PlannedWait extends Omit<Wait, 'since'> {
  /** When time alone ends the wait. `Infinity`: only a command does. Absent: the world does. */
  readonly until?: number | undefined;
  /** The rollout is Degraded for as long as it lasts. */
  readonly degrades?: true;
  readonly gate?: ClosedGate;
}

export interface ClosedGate extends GateStatus {
  /** The number of the revision that it holds. */
  readonly revision: number;
}

export function record(...events: RolloutEvent[]): Move {
  return { record: events };
}

export function wait(step: Wait['step'], activity: string, reason: string, until?: number): Move {
  return { wait: { step, activity, reason, until } };
}

/** A wait that is not likely to end until someone mends something. */
export function degraded(activity: string, reason: string): Move {
  return { wait: { step: 'blocked', activity, reason, degrades: true } };
}

export type StepName =
  'scale-up' | 'selector-switch' | 'traffic-shift' | 'verify' | 'drain' | 'analysis' | 'scale-down';

export interface Wait {
  /** `blocked` needs someone to mend something; `halted` is a corrupt stream or a bug. */
  readonly step: StepName | 'pause' | 'freeze' | 'gate' | 'blocked' | 'halted';
  /** What is under way, such as "draining v2". It stays the same for the whole wait. */
  readonly activity: string;
  /** What holds it up just now, such as "listener 443 still sends it 25%". */
  readonly reason: string;
  /** Epoch milliseconds. */
  readonly since: number;
}
