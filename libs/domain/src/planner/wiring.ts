// A rollout's wiring is its Services and routers. This takes it as it is found, and changes it only at rest.
import type { Hash, Lane, Selects, Split } from '../events/values';
import { anchorOf, sameSelects } from '../rollout/intent';
import { experimentOnRoutes, hasPendingWiring, sizeOf } from '../rollout/state';
import { isDrained } from '../safety/drain';
import { mayRewireNow } from '../safety/fallback';
import { isSelectorWritten, isSteady } from '../safety/fencing';
import { layoutOf } from '../spec/layout';
import { unusedMark } from '../spec/marks';
import { LANES, otherLane, shareOf, weightsFor, withinTotal } from '../spec/split';
import { knownSelects } from '../steps/selector-switch';
import { wantedBy, type PlanContext } from '../strategies/goal';
import { filterRecord, mapRecord } from '../support/records';
import { record, type Moves } from '../world/moves';
import { isNarrowed, livePods, membersOf, selectsOf, type View } from '../world/view';
import { isRoutedAsWanted } from './in-place';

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
  // Where nothing has been routed yet, the first release ends on ping, as Argo's does.
  const usual = found || state.stable !== undefined ? (lanes[0] ?? 'a') : 'b';
  const home = layoutOf(wiring).swaps ? (lanes.find(holdsStable) ?? usual) : 'a';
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
  // The same goes for an experiment's weights, so its Services are taken to have had some. A route may
  // still list one that was deleted, and once the experiment is forgotten that would pass for the user's.
  const { lane = home, weights: listed = {} } = experimentOnRoutes(state) ?? {};
  const own = filterRecord(listed, (service) => seen.services[service]?.isForExperiment !== false);
  // They keep what they are found with, since their lane may be unable to take that back.
  const scale = found ? maxWeight / (found.weights.a + found.weights.b || maxWeight) : 0;
  const kept = mapRecord(own, (_, service) =>
    Math.round(scale * (found?.experiment?.weights[service] ?? 0)),
  );
  const experiment = Object.keys(own).length > 0 && {
    experiment: { lane, weights: withinTotal(kept, weights[lane]) },
  };
  yield record({ ...adopted, home, split: { weights, mark, ...experiment } });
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
  if (!hasPendingWiring(state)) return;
  const { release, stable, waiting } = state;
  // Objects that have been deleted send nothing anywhere, and cannot be brought to rest.
  const isGone =
    seen.problems.length > 0 &&
    (seen.routes.length === 0 || isDrained(ctx, otherLane(state.intent.home)));
  if (!isGone && !mayRewireNow(ctx)) return;
  if (release && stable) {
    const again = waiting ? [] : [{ type: 'RetryRequested', revision: release.revision } as const];
    yield record({ type: 'ReleaseSuperseded', revision: release.revision }, ...again);
  }
  if (isGone || !stable || hasComeToRest(ctx)) yield record({ type: 'WiringReleased' });
}

/** Only the stable revision has pods, and no step is under way. */
export function hasComeToRest(ctx: PlanContext): boolean {
  const { state, goal } = ctx;
  const { traffic, sizes, selections } = state.intent;
  if (goal.isHandBack || traffic?.earlier.length || state.experiment) return false;
  if (ctx.seen.routes.some(({ needsRewrite }) => needsRewrite)) return false;
  const released = membersOf(ctx).some(({ backend }) => wantedBy(goal, backend) === 'all');
  const routed = released ? !traffic || traffic.stage.name === 'verified' : isRoutedAsWanted(ctx);
  const pointed = membersOf(ctx).every((member) => {
    const wanted = wantedBy(goal, member.backend);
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
