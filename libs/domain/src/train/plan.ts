// The saga of a train. It moves no pod and no weight: it gives its members commands, and reads from
// their own streams what came of them. So whatever a run does obeys the rules of a single rollout.
import type { RunEvent, Stage } from '../events/train';
import type { RolloutId } from '../events/values';
import { describeGate, keyOf } from '../gates/records';
import { gateStatusOf, noteOf, verdictOnGate, type Candidate } from '../gates/verdict';
import { hasAll } from '../rollout/decide-run';
import { dependencyOpening, upstreamOf } from '../rollout/dependency';
import { bringsAny, imagesFor } from '../rollout/images';
import { formatRolloutId } from '../rollout/rollout-id';
import { isTakenBack, progressOf, takesPart } from './members';
import {
  describeMember,
  describeWaits,
  memberOf,
  type TrainPlan,
  type TrainView,
  type TrainWork,
} from './moves';
import { planStop } from './plan-stop';
import { hasPromoted, nextStageOf } from './state';

export function planRun(view: TrainView): TrainPlan {
  const { run, ahead } = view;
  // It may have failed, or have been rolled back, in the events that are lost.
  const isBehind = [...view.rollouts.values()].some(
    ({ lossFoundAt = 0 }) => lossFoundAt > run.requestedAt,
  );
  if (isBehind && run.stop?.rollsBack !== false) {
    const reason =
      'the database was restored from before some of its events; check it, and run it again';
    return { record: [{ type: 'RunStopped', cause: 'failed', reason, rollsBack: false }] };
  }
  if (run.stop) return planStop(view, run.stop);
  if (view.isRevoked) return fail(view, `the token of ${run.by} has been revoked`);
  if (run.startedAt === undefined) {
    return ahead
      ? { commands: [], message: `queued behind ${ahead}, which has a rollout in common with it` }
      : { record: [{ type: 'RunStarted' }] };
  }
  for (const promoted of run.promoted.filter((each) => each.run === run.number)) {
    const state = memberOf(view, promoted.rollout);
    if (state && isTakenBack(state, promoted))
      return fail(view, 'it has been taken back since its promotion', promoted.rollout);
  }
  const stage = nextStageOf(run);
  if (!stage) return { record: [{ type: 'RunEnded' }] };
  return run.current ? followStage(view, stage, run.current) : startStage(view, stage);
}

function startStage(view: TrainView, stage: Stage): TrainPlan {
  const { run, rollouts, now } = view;
  const missing = stage.rollouts.find((id) => !memberOf(view, id));
  if (missing) return fail(view, GONE, missing);
  const isAffected = (id: RolloutId): boolean => {
    const state = memberOf(view, id);
    return !!state && takesPart(state, run);
  };
  const members = stage.rollouts.filter(isAffected);
  // They guard the later stages too, even if this one has nothing to release.
  const isNeeded = run.spec.stages.slice(run.stage).some((each) => each.rollouts.some(isAffected));
  const gates = isNeeded ? stage.gates : [];
  // A dependency on the back end says nothing of a run of the front end alone. But one of them has to.
  const isVouchedFor = gates.some((gate) => {
    const upstream = gate.kind === 'dependency' && memberOf(view, upstreamOf(gate.upstream));
    return upstream && imagesFor(upstream, upstream.requested, run.images).length > 0;
  });
  const wanted = { new: run.images, all: isVouchedFor ? undefined : run.images };
  const candidate: Candidate = {
    records: run.gates,
    dependency: (gate) => dependencyOpening(gate, upstreamOf(gate.upstream), rollouts, wanted, now),
    cap: () => ({ isOpen: true, reason: 'each member takes its own turn' }),
  };
  const verdicts = gates.map((gate) => verdictOnGate(gate, candidate, now));
  const closed = verdicts.filter(({ isOpen }) => !isOpen);
  if (closed.length === 0)
    return { record: [{ type: 'StageStarted', members, gates: verdicts.map(noteOf) }] };
  const reached = closed.filter(({ gate }) => !(keyOf(gate) in run.gates));
  if (reached.length > 0)
    return { record: reached.map((each) => ({ type: 'StageHeld', ...noteOf(each) })) };
  const statuses = closed.map((each) => gateStatusOf(each, run.gates));
  const reasons = statuses.map((gate) => `${describeGate(keyOf(gate))}: ${gate.reason}`);
  return {
    commands: [],
    message: `${stage.name} is held at ${reasons.join('; and at ')}`,
    gates: statuses,
    until: Math.min(...statuses.map(({ opensAt = Infinity }) => opensAt)),
  };
}

function followStage(
  view: TrainView,
  stage: Stage,
  { members, since }: NonNullable<TrainView['run']['current']>,
): TrainPlan {
  const { run, train, now } = view;
  const { number, position, images, startedAt = 0 } = run;
  const promotions: RunEvent[] = [];
  const commands: TrainWork['commands'][number][] = [];
  const waits: string[] = [];
  let until = Infinity;
  for (const id of members.filter((each) => !hasPromoted(run, each))) {
    const state = memberOf(view, id);
    if (!state) return fail(view, GONE, id);
    const progress = progressOf(state, run, since, now);
    // Git has one template for all runs, so a queued run's commit takes this one's image away.
    const isOvertaken =
      progress.is !== 'promoted' &&
      !hasAll(state, state.release?.revision, images) &&
      !hasAll(state, state.requested, images);
    const successor =
      isOvertaken && view.queued.find((each) => bringsAny(state, state.requested, each.images));
    if (successor) {
      const reason = `${formatRolloutId(id)} has been given the images of run ${successor.number}`;
      return { record: [{ type: 'RunStopped', cause: 'superseded', reason, rollsBack: false }] };
    }
    if (progress.is === 'failed') return fail(view, progress.reason, id);
    if (progress.is === 'promoted') {
      promotions.push({ type: 'MemberPromoted', rollout: id, from: progress.from });
    } else if (progress.is === 'unasked') {
      const mark = { train, run: number, position, action: 'release' } as const;
      commands.push({ id, command: { type: 'followRun', ...mark, images, startedAt } });
    } else {
      waits.push(describeMember(view, id, progress.reason));
      until = Math.min(until, progress.until ?? Infinity);
    }
  }
  if (promotions.length > 0) return { record: promotions };
  if (commands.length + waits.length === 0) return { record: [{ type: 'StageCompleted' }] };
  const names = describeWaits([...waits, ...commands.map(({ id }) => formatRolloutId(id))]);
  return { commands, message: `${stage.name} is releasing ${names}`, until };
}

const GONE = 'it has been removed, or its history cannot be read';

function fail({ run }: TrainView, why: string, member?: RolloutId): TrainPlan {
  const reason = member ? `${formatRolloutId(member)} has failed: ${why}` : why;
  const rollsBack = run.spec.onFailure === 'rollback';
  return { record: [{ type: 'RunStopped', cause: 'failed', reason, rollsBack, member }] };
}
