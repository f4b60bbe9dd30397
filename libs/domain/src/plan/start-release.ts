import { layoutOf } from '../layout';
import { revisionOf, revisionOn, wiringOf, type Hash, type Waiting } from '../rollout';
import { LANES, otherLane, reaches } from '../split';
import { nameOf } from '../words';
import type { Situation } from './goal';
import { degraded, record, wait, type Moves } from './moves';
import { whyUnselected } from './reach';
import { isWayBack } from './rollback-window';
import { cannotFill, isChangingWiring, missingPods } from './shortfall';
import {
  freezeOnWaiting,
  hasServingPod,
  isDead,
  isDrained,
  laneHolds,
  settleMs,
  type View,
} from './view';

/** A revision that came during a freeze takes over when it ends, as it would have done at once. */
export function* heedFreeze(view: View, waiting: Waiting): Moves {
  const { state } = view;
  const freeze = freezeOnWaiting(view);
  if (freeze) {
    const activity = `holding ${nameOf(state, waiting.revision)}`;
    yield wait('freeze', activity, `there is a freeze: ${freeze.reason}`, freeze.until ?? Infinity);
  } else if (state.release && state.config.settings.onNewRevision === 'supersede') {
    yield record({ type: 'ReleaseSuperseded', revision: state.release.revision });
  }
}

/** Rule 4: a waiting revision starts when the lane that it will use has drained. */
export function* startRelease(s: Situation, waiting: Waiting): Moves {
  const { state, goal } = s;
  const activity = `holding ${nameOf(state, waiting.revision)}`;
  if (isChangingWiring(s) || freezeOnWaiting(s)) return;
  if (state.paused) {
    yield wait(
      'pause',
      activity,
      'the rollout is paused until it is resumed or promoted',
      Infinity,
    );
    return;
  }
  const problem = whyUnselected(s, waiting.revision);
  if (problem) return yield degraded(activity, problem);
  const { home } = state.intent;
  const spare = otherLane(home);
  const laneIsFree = isDrained(s, spare) || laneHolds(s, spare, waiting.revision);
  if (!goal.split || (laneHolds(s, home, goal.stable) && laneIsFree)) {
    const { steps, analyses = {} } = state.config;
    const course =
      waiting.full || isWayBack(s, waiting.revision) ? { steps: [] } : { steps, analyses };
    yield record({ type: 'ReleaseStarted', revision: waiting.revision, ...course });
  }
  yield* replaceDeadFallback(s, waiting);
}

/** Rule 7: when only the other lane can serve, or grow, it becomes the fallback. */
function* replaceDeadFallback(s: Situation, waiting: Waiting): Moves {
  const { state, goal } = s;
  const isLost = isDead(s, goal.stable);
  if (!isLost && !cannotFill(s, goal.stable)) return;
  // Two that cannot fill would take turns for ever, so a former stable is not tried again.
  const canGrow = (revision: Hash): boolean =>
    missingPods(s, revision) === 0 && revisionOf(state, revision).retired?.as !== 'replaced';
  const splits = [state.intent.traffic?.split, ...s.seen.routes.map(({ seen }) => seen)];
  const lane = LANES.find((each) => {
    const revision = revisionOn(s.state, each);
    const isNeeded =
      each === state.intent.home || splits.some((split) => split && reaches(split, each));
    return (
      isNeeded &&
      revision &&
      revision !== goal.stable &&
      hasServingPod(s, revision) &&
      (isLost || canGrow(revision))
    );
  });
  const revision = lane && revisionOn(s.state, lane);
  if (!lane || !revision) return;
  const sureAt = waiting.since + settleMs(s);
  if (s.now < sureAt) yield { wakeAt: sureAt };
  else
    yield record({
      type: 'FallbackReplaced',
      revision,
      home: layoutOf(wiringOf(state)).swaps ? lane : 'a',
    });
}
