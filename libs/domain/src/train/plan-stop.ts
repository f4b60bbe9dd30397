// A run's compensation. First every member that is in mid-release is withdrawn, all at once. Then
// those that were promoted go back, last first, each when the one before it has drained.
import type { RunEvent, Stop } from '../events/train';
import type { RolloutId } from '../events/values';
import { hasAll, hasFollowed } from '../rollout/decide-run';
import { bringsAny } from '../rollout/images';
import { formatRolloutId } from '../rollout/rollout-id';
import type { Rollout } from '../rollout/state';
import { arePodsLingering, mayGetRequests } from '../status/drain-outcome';
import { progressOf, withdrawnRevisions } from './members';
import {
  describeMember,
  describeWaits,
  memberOf,
  type TrainPlan,
  type TrainView,
  type TrainWork,
} from './moves';
import { hasPromoted, isAmong, membersOfTrain, undoingOf, type Promoted } from './state';

export function planStop(view: TrainView, stop: Stop): TrainPlan {
  const { run } = view;
  // It has nothing to undo, and whatever has its images just now belongs to the run ahead of it.
  if (run.startedAt === undefined) return { record: [{ type: 'RunEnded' }] };
  const withdrawing = withdrawMembers(view);
  if (withdrawing) return withdrawing;
  // One that has begun is seen through, so that the run does not end on traffic that is moving.
  const next = run.promoted.findLast(({ rollout }) => {
    const phase = undoingOf(run, rollout)?.phase;
    return stop.rollsBack ? phase !== 'rolledBack' : phase === 'rollingBack';
  });
  return next ? rollBack(view, next) : { record: [{ type: 'RunEnded' }] };
}

function withdrawMembers(view: TrainView): TrainPlan | undefined {
  const { run, train, now } = view;
  const { images, current } = run;
  const mark = { train, run: run.number, position: run.position, action: 'withdraw' } as const;
  const events: RunEvent[] = [];
  const commands: TrainWork['commands'][number][] = [];
  const draining: string[] = [];
  let until = Infinity;
  for (const id of membersOfTrain(run.spec)) {
    const state = memberOf(view, id);
    const phase = undoingOf(run, id)?.phase ?? 'withdrawing';
    if (!state || phase !== 'withdrawing' || hasPromoted(run, id)) continue;
    const wasAsked = !!current && isAmong(current.members, id);
    if (!hasFollowed(state, mark)) {
      // Also one that was to be asked, since a worker that has stalled may be about to ask it.
      const isAffected =
        wasAsked ||
        [state.release, state.waiting].some((each) => bringsAny(state, each?.revision, images));
      if (isAffected) commands.push({ id, command: { type: 'followRun', ...mark, images } });
      continue;
    }
    const progress = wasAsked ? progressOf(state, run, current.since, now) : undefined;
    const drain =
      progress?.is === 'promoted'
        ? ({ type: 'MemberPromoted', rollout: id, from: progress.from } as const)
        : drainOf(view, id, state, images, 'MemberWithdrawn');
    if ('type' in drain) events.push(drain);
    else {
      draining.push(describeMember(view, id));
      until = Math.min(until, drain.until);
    }
  }
  // An abort goes before the bookkeeping.
  if (commands.length === 0 && events.length > 0) return { record: events };
  const names = [...draining, ...commands.map(({ id }) => formatRolloutId(id))];
  if (names.length === 0) return undefined;
  return { commands, message: `waiting for ${describeWaits(names)} to drain`, until };
}

function rollBack(view: TrainView, { rollout: id, from, images }: Promoted): TrainPlan {
  const { run, train } = view;
  const name = formatRolloutId(id);
  const state = memberOf(view, id);
  if (!state) return { record: [{ type: 'MemberRolledBack', rollout: id }] };
  // Those before it stay, since what it goes on running may need them.
  const giveUp = (why: string): TrainPlan => ({
    record: [{ type: 'RunEnded', unfinished: `${name} could not be rolled back: ${why}` }],
  });
  if (from === undefined) return giveUp('the revision that it had before is not known');
  if (undoingOf(run, id)?.phase !== 'rollingBack')
    return { record: [{ type: 'MemberRollbackStarted', rollout: id }] };
  const message = `rolling back ${name}`;
  const mark = { train, run: run.number, position: run.position, action: 'rollBack' } as const;
  if (!hasFollowed(state, mark))
    return {
      commands: [{ id, command: { type: 'followRun', ...mark, images, to: from } }],
      message,
    };
  if (hasAll(state, state.stable, images))
    return giveUp(state.runMark?.refusal ?? 'it has gone on to those images again');
  const drain = drainOf(view, id, state, images, 'MemberRolledBack');
  return 'type' in drain
    ? { record: [drain] }
    : {
        commands: [],
        message: `waiting for the rollback of ${describeMember(view, id)} to drain`,
        until: drain.until,
      };
}

/** The next thing to record of a member's drain, or when to look again. */
function drainOf(
  { run, reports, now }: TrainView,
  rollout: RolloutId,
  state: Rollout,
  images: readonly string[],
  drained: 'MemberWithdrawn' | 'MemberRolledBack',
): RunEvent | { readonly until: number } {
  if (isAmong(run.skipped, rollout)) return { type: drained, rollout };
  const revisions = withdrawnRevisions(state, images);
  if (revisions.some((hash) => mayGetRequests(state, hash))) return { until: Infinity };
  const since = undoingOf(run, rollout)?.scaledDownAt;
  const report = reports.get(formatRolloutId(rollout));
  const linger = (sinceMs: number): boolean => arePodsLingering(revisions, state, report, sinceMs);
  if (!linger(now - (since ?? now))) return { type: drained, rollout };
  // The settle time counts from when its pods are seen to be going.
  if (since === undefined)
    return linger(Infinity) ? { until: Infinity } : { type: 'MemberScaledDown', rollout };
  const settledAt = since + state.config.settings.settleMs;
  return { until: settledAt > now ? settledAt : Infinity };
}
