// What a pass leaves in the schedule: its report, and when the rollout is due again.
import {
  dueInMs,
  type MeasurementTask,
  pollDelayMs,
  pollSince,
  type Report,
  reportOf,
  waitSince,
} from '@sluice/domain';
import type { FinishedPass } from '@sluice/event-store';
import { messageOf } from '@sluice/util';
import { claimTasks } from './measurements';
import type { Outcome } from './pass';

export const HALTED_RETRY_MS = 60_000;
export const NEVER_MS = 365 * 86_400_000;
const SHORT_FAILURE_MS = 5000;
const BLOCKED = { step: 'blocked' } as const;

export interface Conclusion extends FinishedPass {
  readonly report: Report | null;
  readonly tasks?: readonly MeasurementTask[];
}

export function conclude(
  outcome: Outcome,
  previous: Report | undefined,
  restMs: number,
): Conclusion {
  switch (outcome.kind) {
    case 'planned': {
      const { state, seen, work, now, refusal } = outcome;
      const first = refusal
        ? { ...BLOCKED, activity: 'writing to the cluster', reason: refusal }
        : work.waits[0];
      const wait = first && waitSince(first, previous, now);
      const { tasks, claims } = claimTasks(work.tasks, previous?.errands, now);
      const isTimed = (!refusal && work.waits[0]?.until !== undefined) || undefined;
      const poll = pollSince(work, previous, now);
      const report = { ...reportOf(state, seen, work, wait), isTimed, poll, errands: claims };
      const askedSince = Math.max(wait?.since ?? now, poll?.since ?? 0);
      return {
        version: state.version,
        report,
        tasks,
        dueInMs: Math.min(restMs, dueInMs(work, seen, askedSince, now)),
      };
    }
    case 'unreachable':
      return unreachable(outcome, previous);
    case 'claiming': {
      const { state, until, now } = outcome;
      const { version } = state;
      const claim =
        state.claim === 'refused'
          ? { activity: 'standing back', reason: 'the other installation has refused its claim' }
          : {
              activity: 'taking over its checkpoint',
              reason: 'an installation that still runs it may refuse',
            };
      const wait = waitSince({ ...BLOCKED, ...claim }, previous, now);
      const report: Report = { version, phase: 'Progressing', wait, ...podsOf(previous) };
      return { version, report, dueInMs: until - now };
    }
    case 'removed': {
      const report: Report = {
        version: outcome.version,
        phase: 'Healthy',
        pods: previous?.pods ?? {},
      };
      return { version: outcome.version, report, dueInMs: NEVER_MS };
    }
    case 'unfinished':
      return { report: previous ?? null, dueInMs: 0 };
  }
}

/**
 * The report stands through a short failure. Otherwise an API server that refuses some calls would get a
 * status write for each, and a Degraded or Paused rollout would keep passing for Progressing.
 */
function unreachable(
  { state: { version }, reason, now }: Extract<Outcome, { kind: 'unreachable' }>,
  previous: Report | undefined,
): Conclusion {
  const failingSince = previous?.failingSince ?? now;
  const dueInMs = pollDelayMs(failingSince, now);
  if (previous?.version === version && !previous.isStale && now - failingSince < SHORT_FAILURE_MS)
    return { version, report: { ...previous, failingSince }, dueInMs };
  const wait = { ...BLOCKED, activity: 'reading the cluster', reason, since: failingSince };
  const report: Report = { version, phase: 'Progressing', wait, failingSince, ...podsOf(previous) };
  return { version, report, dueInMs };
}

function podsOf(previous: Report | undefined): Pick<Report, 'pods' | 'isStale'> {
  return { pods: previous?.pods ?? {}, isStale: true };
}

/** A halted rollout is tried again now and then. */
export function halt(
  error: unknown,
  previous: Report | undefined,
  now: number,
  dueInMs: number,
): Conclusion {
  const reason = messageOf(error);
  const wait = waitSince({ step: 'halted', activity: 'halted', reason }, previous, now);
  const report: Report = { version: 0, ...previous, ...podsOf(previous), phase: 'Degraded', wait };
  return {
    report: { ...report, isTimed: undefined, summary: undefined, failingSince: undefined },
    dueInMs: Math.min(dueInMs, HALTED_RETRY_MS),
  };
}
