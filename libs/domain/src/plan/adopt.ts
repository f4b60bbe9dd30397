import type { Recovery } from '../events';
import { layoutOf } from '../layout';
import type { ReplicaSetFact } from '../observation';
import { anchorOf, isRewiring, sizeOf, type Hash, type Selects } from '../rollout';
import { LANES, otherLane, shareOf, unusedMark, weightsFor, type Lane, type Split } from '../split';
import type { PlanContext } from './goal';
import { record, type Moves } from './moves';
import { isRoutedAsWanted } from './in-place';
import { knownSelects } from './selector-switch';
import { isChangingWiring } from './shortfall';
import {
  heldPods,
  isDrained,
  isNarrowed,
  isSelectorWritten,
  isSteady,
  livePods,
  membersOf,
  sameSelects,
  selectsOf,
  type View,
} from './view';

/** Takes the Services and routes as they are, so that the first change obeys the rules too. */
export function* adoptWiring(view: View): Moves {
  const { state, seen } = view;
  const { wiring } = state.config;
  const selections = Object.fromEntries(
    membersOf(view).map(({ backend }): [string, Selects] => [
      backend,
      knownSelects(view, seen.selectors[backend]?.selects ?? 'all'),
    ]),
  );
  // Rule 2: what the selectors said before is unknown, so any pod may have left one just now.
  const running = Object.keys(state.intent.sizes).filter((hash) => livePods(view, hash).length > 0);
  const adopted = { type: 'WiringAdopted', wiring, selections, running } as const;
  if (wiring.kind !== 'routed') {
    yield record({ ...adopted, home: 'a' });
    return;
  }
  const found = seenSplit(view);
  const holdsStable = (lane: Lane): boolean =>
    state.stable !== undefined && seenOn(view, lane) === state.stable;
  const lanes = byShare(found);
  const home = layoutOf(wiring).swaps ? (lanes.find(holdsStable) ?? lanes[0] ?? 'a') : 'a';
  const { maxWeight } = wiring;
  let weights = weightsFor(home, maxWeight, maxWeight);
  if (found) {
    const { a, b } = found.weights;
    weights =
      a + b === 0
        ? found.weights
        : weightsFor('b', Math.round((maxWeight * b) / (a + b)), maxWeight);
  }
  // In mid-release a write may still be on its way, behind a rule that only looks like ours.
  const mark = running.length > 1 ? unusedMark(state.intent.epoch) : 0;
  yield record({ ...adopted, home, split: { weights, mark } });
}

function seenSplit({ seen }: View): Split | undefined {
  return seen.routes.find((route) => route.seen)?.seen;
}

function seenOn(view: View, place: Lane | 'active'): Hash | undefined {
  return anchorOf(view.seen.selectors[membersOf(view, place)[0]?.backend ?? '']?.selects);
}

function byShare(split: Split | undefined): readonly Lane[] {
  return split && shareOf(split.weights, 'b') > shareOf(split.weights, 'a') ? ['b', 'a'] : LANES;
}

/** New wiring waits for rest under the old: a running release is withdrawn, and starts again after. */
export function* changeWiring(ctx: PlanContext): Moves {
  const { state, seen } = ctx;
  if (!isRewiring(state)) return;
  const { release, stable, waiting } = state;
  // Objects that have been deleted send nothing anywhere, and cannot be brought to rest.
  const isGone =
    seen.problems.length > 0 &&
    (seen.routes.length === 0 || isDrained(ctx, otherLane(state.intent.home)));
  if (!isGone && !isChangingWiring(ctx)) return;
  if (release && stable) {
    const again = waiting ? [] : [{ type: 'RetryRequested', revision: release.revision } as const];
    yield record({ type: 'ReleaseSuperseded', revision: release.revision }, ...again);
  }
  if (isGone || !stable || isAtRest(ctx)) yield record({ type: 'WiringReleased' });
}

/** Only the stable revision has pods, and no step is under way. */
export function isAtRest(ctx: PlanContext): boolean {
  const { state, goal } = ctx;
  const { traffic, sizes, selections } = state.intent;
  if (goal.handover || traffic?.earlier.length) return false;
  const released = membersOf(ctx).some(({ backend }) => goal.selects[backend] === 'all');
  const routed = released ? !traffic || traffic.stage.name === 'verified' : isRoutedAsWanted(ctx);
  const pointed = membersOf(ctx).every((member) => {
    const wanted = goal.selects[member.backend];
    const isThere =
      wanted === undefined ||
      sameSelects(selectsOf(ctx, member), wanted === 'all' ? wanted : [wanted]);
    return (
      isThere &&
      isSelectorWritten(ctx, member.backend) &&
      !selections[member.backend]?.leaving.length
    );
  });
  const alone = Object.keys(sizes).every(
    (revision) =>
      revision === goal.stable ||
      (sizeOf(state, revision) === 0 &&
        isSteady(ctx, revision) &&
        livePods(ctx, revision).length === 0),
  );
  return routed && pointed && alone && ctx.draining.length === 0 && !isNarrowed(ctx);
}

/**
 * An epoch in the cluster that the log has not reached means a worker that is behind, whose append
 * will conflict, or a log that was restored and has no checkpoint to go by. It then holds what it finds.
 */
export function* noticeClusterAhead(view: View): Moves {
  const { state, seen } = view;
  const replicaSets = Object.values(seen.replicaSets);
  const epoch = clusterEpoch(view);
  if (epoch <= state.intent.epoch && !hasMovedOn(view)) return;
  // Its checkpoint has gone with its ReplicaSets, and so has all that a hold would protect.
  if (replicaSets.length === 0 && state.requested) yield record({ type: 'EpochRaised', epoch });
  const stable = lastKnownStable(view, replicaSets);
  const latest = replicaSets.toSorted((a, b) => b.epoch - a.epoch)[0];
  const revisions: Recovery['revisions'] = replicaSets.map(({ revision, replicas }) => ({
    ...revision,
    replicas,
  }));
  yield record({
    type: 'ClusterFoundAhead',
    epoch: Math.max(epoch, state.intent.epoch),
    replicas: latest?.of ?? state.replicas,
    stable,
    revisions,
  });
}

export function clusterEpoch({ seen }: View): number {
  const stamped = [
    ...Object.values(seen.replicaSets),
    ...Object.values(seen.selectors),
    ...seen.routes,
  ];
  return Math.max(0, ...stamped.map(({ epoch }) => epoch));
}

/** Another controller has run a disowned rollout, so the log's stable revision may be long gone. */
function hasMovedOn(view: View): boolean {
  const { state, seen } = view;
  const { isDisowned, intent } = state;
  if (!isDisowned || intent.wiring) return false;
  return Object.entries(seen.replicaSets).some(([hash, { isUnclaimed, replicas, of, epoch }]) => {
    const size = intent.sizes[hash];
    if (!isUnclaimed || epoch < (size?.epoch ?? 0)) return false;
    if (!size) return replicas > 0;
    // Sluice itself leaves a ReplicaSet above its size while pods drain, but for the same total.
    const isSmaller = replicas + heldPods(view, hash) < size.replicas;
    return isSmaller || (replicas > size.replicas && of !== size.of);
  });
}

/**
 * Traffic says nothing of what was approved: a canary may have most of it. So the stable revision is
 * the last one known while that has pods, and otherwise the oldest that has any.
 */
function lastKnownStable(
  { state }: View,
  replicaSets: readonly ReplicaSetFact[],
): Hash | undefined {
  const running = replicaSets
    .filter(({ replicas }) => replicas > 0)
    .map(({ revision }) => revision)
    .sort((a, b) => a.number - b.number);
  const known = replicaSets.find(({ revision }) => revision.hash === state.stable);
  return (known?.replicas ? known.revision : (running[0] ?? known?.revision))?.hash;
}
