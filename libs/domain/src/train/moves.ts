import type { RunEvent } from '../events/train';
import type { RolloutId } from '../events/values';
import type { GateStatus } from '../gates/verdict';
import type { RunCommand } from '../rollout/commands';
import { formatRolloutId } from '../rollout/rollout-id';
import type { Rollout } from '../rollout/state';
import type { Report } from '../status/status';
import type { TrainRun } from './state';

/** All that a run's plan is made from. */
export interface TrainView {
  readonly train: string;
  readonly run: TrainRun;
  /** Its members and what its gates depend on, by id. They are read after the run. */
  readonly rollouts: ReadonlyMap<string, Rollout>;
  readonly reports: ReadonlyMap<string, Report | undefined>;
  /** The later runs of the same train that wait for it. */
  readonly queued: readonly TrainRun[];
  /** An earlier run that has not ended, and has one of its members. */
  readonly ahead?: string | undefined;
  /** Whoever started it has lost the rights that it acts with. */
  readonly isRevoked: boolean;
  readonly now: number;
}

export type TrainPlan = { readonly record: readonly RunEvent[] } | TrainWork;

export interface TrainWork extends Omit<TrainReport, 'version' | 'run'> {
  readonly commands: readonly { readonly id: RolloutId; readonly command: RunCommand }[];
  /** When time alone calls for another look. */
  readonly until?: number;
}

/** What its last pass was waiting for. As a rollout's, it is a cache beside the log. */
export interface TrainReport {
  readonly version: number;
  readonly run: number;
  readonly message: string;
  readonly gates?: readonly GateStatus[] | undefined;
}

export function memberOf({ rollouts }: TrainView, id: RolloutId): Rollout | undefined {
  const state = rollouts.get(formatRolloutId(id));
  return state?.standing === 'removed' ? undefined : state;
}

/** With what it waits for. Its own reason may quote a measurement, and is for its own status to show or mask. */
export function describeMember({ reports }: TrainView, id: RolloutId, why?: string): string {
  const activity = why ?? reports.get(formatRolloutId(id))?.wait?.activity;
  return formatRolloutId(id) + (activity ? ` (${activity})` : '');
}

const NAMED = 5;

export function describeWaits(names: readonly string[]): string {
  const more = names.length > NAMED ? ` and ${names.length - NAMED} more` : '';
  return names.slice(0, NAMED).join(', ') + more;
}
