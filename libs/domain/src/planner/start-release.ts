// Rule 4: a newer revision is recorded at once, and starts when the lane that it will use has drained.
import { type Analysis, type Config } from '../events/config';
import { isRolledBack } from '../rollout/history';
import { experimentInForce } from '../rollout/intent';
import type { Hash } from '../events/values';
import type { Waiting } from '../release/lifecycle';
import { nameOf, PAUSED } from '../rollout/names';
import { revisionOf, revisionOn, wiringOf } from '../rollout/state';
import { isDrained } from '../safety/drain';
import { cannotFill, isDead, mayRewireNow, missingPods } from '../safety/fallback';
import { whyUnselected } from '../safety/reachability';
import { layoutOf } from '../spec/layout';
import { LANES, otherLane, reaches, totalOf } from '../spec/split';
import { isGated } from '../strategies/gated';
import type { PlanContext } from '../strategies/goal';
import { isWayBack } from '../strategies/rollback-window';
import { degraded, type Move, type Moves, record, wait } from '../world/moves';
import { hasServingPod, laneHolds, settleMs, type View } from '../world/view';
import { passing } from './gates';

/** It has no traffic to wait for and no steps to take. One that replaces another does not wait for templates. */
export function* startFirstRelease(view: View, waiting: Waiting): Moves {
  if (isGated(view)) return;
  const hasPods = Object.keys(view.state.intent.sizes).length > 0;
  if (hasPods || waiting.full || (yield* hasItsTemplates(view, waiting)))
    yield start(view, waiting, { steps: [] });
}

function start(view: View, waiting: Waiting, course: Pick<Config, 'steps' | 'analyses'>): Move {
  const { revision } = waiting;
  return record(...passing(view, waiting), { type: 'ReleaseStarted', revision, ...course });
}

/** A release that would be stuck at an analysis is better told so before it has any traffic. */
function* hasItsTemplates({ state, seen }: View, waiting: Waiting): Moves<boolean> {
  const { steps, analyses: { background, postPromotion } = {} } = state.config;
  const inSteps = steps.flatMap((step): readonly Analysis[] => {
    if (step.kind === 'experiment') return step.analyses;
    return step.kind === 'analysis' ? [step] : [];
  });
  const templates = [...inSteps, background, postPromotion].flatMap(
    (each) => each?.templates ?? [],
  );
  if (templates.length === 0) return true;
  yield { probe: { kind: 'library', templates } };
  const { fault } = seen.library ?? {};
  if (fault) yield degraded(`holding ${nameOf(state, waiting.revision)}`, fault);
  return !!seen.library && !fault;
}

export function* startRelease(ctx: PlanContext, waiting: Waiting): Moves {
  const { state, goal } = ctx;
  const activity = `holding ${nameOf(state, waiting.revision)}`;
  if (mayRewireNow(ctx) || isGated(ctx)) return;
  if (state.paused) return yield wait('pause', activity, PAUSED, Infinity);
  const problem = whyUnselected(ctx, waiting.revision);
  if (problem) return yield degraded(activity, problem);
  const { home } = state.intent;
  const spare = otherLane(home);
  // Repointing a lane that still has weight would send those requests to pods that are not there yet.
  const laneIsFree = isDrained(ctx, spare) || laneHolds(ctx, spare, waiting.revision);
  // An experiment keeps its requests while the stable revision cannot take them, and its fix does not wait.
  const isKept =
    isDead(ctx, goal.stable) || (cannotFill(ctx, goal.stable) && totalOf(goal.experiment) > 0);
  const isDraining = totalOf(experimentInForce(state.intent.traffic)) > 0 && !isKept;
  if (!goal.split || (laneHolds(ctx, home, goal.stable) && laneIsFree && !isDraining)) {
    const { steps, analyses = {} } = state.config;
    if (waiting.full || isWayBack(ctx, waiting.revision)) yield start(ctx, waiting, { steps: [] });
    if (yield* hasItsTemplates(ctx, waiting)) yield start(ctx, waiting, { steps, analyses });
  }
  yield* replaceDeadFallback(ctx, waiting);
}

/** Rule 7: when only the other lane can serve, or grow, it becomes the fallback. */
function* replaceDeadFallback(ctx: PlanContext, waiting: Waiting): Moves {
  const { state, goal } = ctx;
  const isLost = isDead(ctx, goal.stable);
  if (!isLost && !cannotFill(ctx, goal.stable)) return;
  // Two that cannot fill would take turns for ever, so a former stable is not tried again.
  const canGrow = (revision: Hash): boolean =>
    missingPods(ctx, revision) === 0 && revisionOf(state, revision).retired?.as !== 'replaced';
  const splits = [state.intent.traffic?.split, ...ctx.seen.routes.map(({ seen }) => seen)];
  const lane = LANES.find((each) => {
    const revision = revisionOn(ctx.state, each);
    const isNeeded =
      each === state.intent.home || splits.some((split) => split && reaches(split, each));
    return (
      isNeeded &&
      revision &&
      revision !== goal.stable &&
      // A rollback that has come to nothing is given up, even for a revision that has died since.
      (hasServingPod(ctx, revision) || (isLost && isRolledBack(state, revision))) &&
      (isLost || canGrow(revision))
    );
  });
  const revision = lane && revisionOn(ctx.state, lane);
  if (!lane || !revision) return;
  const sureAt = waiting.since + settleMs(ctx);
  if (ctx.now < sureAt) yield { wakeAt: sureAt };
  else
    yield record({
      type: 'FallbackReplaced',
      revision,
      home: layoutOf(wiringOf(state)).swaps ? lane : 'a',
    });
}
