// A run, and its events, in words.
import { type TrainEvent, type TrainSpec } from '../events/train';
import type { RolloutId } from '../events/values';
import { describeGate } from '../gates/records';
import type { GateStatus } from '../gates/verdict';
import { formatRolloutId } from '../rollout/rollout-id';
import { describeNotes } from '../status/describe-gate-event';
import { count } from '../support/words';
import { describeWaits, type TrainReport } from './moves';
import { hasPromoted, isAmong, nextStageOf, undoingOf, type Train, type TrainRun } from './state';

export interface RunStatus {
  readonly number: number;
  readonly images: readonly string[];
  readonly by: string;
  readonly onFailure: TrainSpec['onFailure'];
  /** The last four are final. */
  readonly phase:
    'Queued' | 'Running' | 'Stopping' | 'Promoted' | 'Failed' | 'Aborted' | 'Superseded';
  readonly message: string;
  readonly requestedAt: number;
  readonly endedAt?: number | undefined;
  readonly stages: readonly StageStatus[];
}

export interface StageStatus {
  readonly name: string;
  readonly phase: 'Pending' | 'Held' | 'Running' | 'Complete' | 'Stopped';
  /** Those that hold it just now. */
  readonly gates: readonly GateStatus[];
  readonly members: readonly (RolloutId & { readonly phase: MemberPhase })[];
}

/** `Unchanged`: it had the images already, or runs none of them. */
export type MemberPhase =
  | 'Pending'
  | 'Releasing'
  | 'Promoted'
  | 'Unchanged'
  | 'Failed'
  | 'Withdrawing'
  | 'Withdrawn'
  | 'RollingBack'
  | 'RolledBack';

const ENDINGS = { failed: 'Failed', aborted: 'Aborted', superseded: 'Superseded' } as const;

/** `report` must be of the stream as it is now. */
export function runStatusOf(run: TrainRun, lastReport?: TrainReport): RunStatus {
  const { number, images, by, requestedAt, stop, ended } = run;
  const report = lastReport?.run === number && !ended ? lastReport : undefined;
  const stages = run.spec.stages.map(({ name, rollouts }, index) => ({
    name,
    phase: stagePhase(run, index),
    gates: (index === run.stage && report?.gates) || [],
    members: rollouts.map((id) => ({ ...id, phase: memberPhase(run, id, index) })),
  }));
  const message = [stop?.reason, ended ? describeEnd(run) : (report?.message ?? activityOf(run))];
  return {
    number,
    images,
    by,
    onFailure: run.spec.onFailure,
    phase: runPhaseOf(run),
    message: message.filter(Boolean).join('; '),
    requestedAt,
    endedAt: ended?.at,
    stages,
  };
}

export function runPhaseOf({ stop, ended, startedAt }: TrainRun): RunStatus['phase'] {
  if (ended) return stop ? ENDINGS[stop.cause] : 'Promoted';
  return stop ? 'Stopping' : startedAt === undefined ? 'Queued' : 'Running';
}

function activityOf(run: TrainRun): string {
  if (run.stop) return 'stopping';
  if (run.startedAt === undefined) return 'waiting for its turn';
  const stage = nextStageOf(run)?.name;
  return stage ? `${stage} is ${run.current ? 'releasing' : 'next'}` : 'ending';
}

function describeEnd(run: TrainRun): string {
  const { stop, promoted, ended } = run;
  if (!stop) return `${count(promoted.length, 'rollout')} promoted`;
  const kept = promoted.filter(({ rollout }) => undoingOf(run, rollout)?.phase !== 'rolledBack');
  const back = promoted.length - kept.length;
  const names = describeWaits(kept.map(({ rollout }) => formatRolloutId(rollout)));
  const parts = [
    back > 0 && `${count(back, 'rollout')} rolled back`,
    ended?.unfinished,
    run.skipped.length > 0 &&
      `not known to have drained: ${describeWaits(run.skipped.map(formatRolloutId))}`,
    kept.length > 0 && `left on the new images: ${names}`,
  ];
  return parts.filter(Boolean).join('; ') || 'nothing was promoted';
}

function stagePhase(
  { stage, current, stop, gates }: TrainRun,
  index: number,
): StageStatus['phase'] {
  if (index !== stage) return index < stage ? 'Complete' : 'Pending';
  if (stop) return 'Stopped';
  if (current) return 'Running';
  return Object.keys(gates).length > 0 ? 'Held' : 'Pending';
}

function memberPhase(run: TrainRun, id: RolloutId, index: number): MemberPhase {
  const { stop, stage, current } = run;
  const undoing = undoingOf(run, id)?.phase;
  if (undoing === 'rollingBack') return run.ended ? 'Promoted' : 'RollingBack';
  if (undoing === 'rolledBack') return 'RolledBack';
  if (hasPromoted(run, id)) return 'Promoted';
  if (stop?.member && isAmong([stop.member], id)) return 'Failed';
  if (undoing === 'withdrawn') return 'Withdrawn';
  if (index === stage && current && isAmong(current.members, id))
    return stop ? 'Withdrawing' : 'Releasing';
  return index < stage || (index === stage && current) ? 'Unchanged' : 'Pending';
}

/** Given the train as it was before the event. */
export function describeTrainEvent(event: TrainEvent, before: Train | undefined): string {
  const run = 'run' in event ? before?.runs.find(({ number }) => number === event.run) : undefined;
  const stage = (run && nextStageOf(run)?.name) ?? 'its next stage';
  const member = 'rollout' in event ? formatRolloutId(event.rollout) : '';
  const isSkipped = run && 'rollout' in event && isAmong(run.skipped, event.rollout);
  // With no run at hand, as in the audit, it is not known which.
  const drain = isSkipped ? ', and is not waited for' : run ? ', and has drained' : '';
  switch (event.type) {
    case 'TrainApplied':
      return `applied, with ${count(event.spec.stages.length, 'stage')}`;
    case 'TrainRemoved':
      return 'removed';
    case 'TrainCommandDeclined':
      return `${event.command} changed nothing: ${event.message}`;
    case 'RunRequested':
      return `run ${event.run} requested, with ${event.images.join(', ')}`;
    case 'RunStarted':
      return `run ${event.run} started`;
    case 'StageHeld':
      return `${stage} is held at ${describeGate(event.gate)}: ${event.reason}`;
    case 'StageApproved':
      return `${stage} approved at ${describeGate(event.gate)}`;
    case 'StageOverridden':
      return `${stage} may pass ${event.gates.map(describeGate).join(' and ')}, by an override`;
    case 'StageStarted': {
      const names = describeWaits(event.members.map(formatRolloutId)) || 'nothing to release';
      const gates = event.gates.length > 0 ? `, past ${describeNotes(event.gates)}` : '';
      return `${stage} started with ${names}${gates}`;
    }
    case 'MemberPromoted':
      return `${member} has promoted`;
    case 'StageCompleted':
      return `${stage} is complete`;
    case 'RunStopped':
      return `run ${event.run} stops, as ${event.reason}; what it has promoted ${event.rollsBack ? 'is rolled back' : 'stays'}`;
    case 'MemberSkipped':
      return `the run is not to wait for ${member} to drain`;
    case 'MemberScaledDown':
      return `${member} has scaled the run's images down`;
    case 'MemberWithdrawn':
      return `${member} is withdrawn${drain}`;
    case 'MemberRollbackStarted':
      return `${member} is to roll back`;
    case 'MemberRolledBack':
      return `${member} is rolled back${drain}`;
    case 'RunEnded':
      return `run ${event.run} has ended${event.unfinished ? `: ${event.unfinished}` : ''}`;
  }
}
