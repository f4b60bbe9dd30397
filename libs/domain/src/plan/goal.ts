import { isService, layoutOf, type Backend, type Member } from '../layout';
import { amountOf, basicCounts, podsFor, routedCounts, type Counts } from '../replicas';
import {
  anchorOf,
  includes,
  isGate,
  isHeld,
  isOnly,
  sizeOf,
  wiringOf,
  type Hash,
  type Release,
  type Rollout,
} from '../rollout';
import type { CanaryScale, HeaderRoute, RoutedWiring } from '../spec';
import { otherLane, shareOf, weightsFor, type Target } from '../split';
import { isRolling, servesStableAlone } from './reach';
import { retainedUntil } from './retention';
import { acceptedShortfall, cannotCarry, isChangingWiring, missingPods } from './shortfall';
import {
  freezeOnWaiting,
  hasServingPod,
  isDead,
  isDrained,
  isExposed,
  laneHolds,
  membersOf,
  readyPods,
  selectsOf,
  type View,
} from './view';

/**
 * Where the rollout should be now, with no thought for how to get there safely. An abort, a newer
 * image or a promotion only changes this; the steps that chase it are the same in every direction.
 */
export interface Goal {
  /** The fallback. In a first release, the revision that is about to become it. */
  readonly stable: Hash;
  readonly candidate?: Hash | undefined;
  readonly counts: Counts;
  readonly split?: Target;
  /** A backend that is missing here stays as it is. */
  readonly selects: Readonly<Record<Backend, Hash | 'all' | undefined>>;
  /** The spare lane carries everything while the home lane is repointed at the new stable. */
  readonly handover: boolean;
}

export interface PlanContext extends View {
  readonly goal: Goal;
}

export function goalOf(view: View, stable: Hash): Goal {
  const { state } = view;
  const wiring = wiringOf(state);
  const release = state.stable ? state.release : undefined;
  const goal =
    wiring.kind === 'routed'
      ? routedGoal(view, wiring, stable, release)
      : plainGoal(view, stable, release);
  const selects = membersOf(view).map(
    (member) => [member.backend, selectGoal(view, goal, member)] as const,
  );
  return { ...goal, selects: Object.fromEntries(selects) };
}

type Draft = Omit<Goal, 'selects'>;

/** What the steps up to and including the current one add up to. */
interface Position {
  readonly weight: number;
  readonly scale: CanaryScale;
  readonly headers: readonly HeaderRoute[];
}

function positionOf(release: Release | undefined, maxWeight: number): Position {
  let position: Position = { weight: 0, scale: 'matchTrafficWeight', headers: [] };
  if (!release) return position;
  if (isPromoting(release)) return { ...position, weight: maxWeight };
  for (const step of release.steps.slice(0, release.step + 1)) {
    if (step.kind === 'setWeight')
      position = { ...position, weight: Math.min(step.weight, maxWeight) };
    if (step.kind === 'setCanaryScale') position = { ...position, scale: step.scale };
    if (step.kind === 'setHeaderRoute') {
      const { name, matches } = step;
      const others = position.headers.filter((route) => route.name !== name);
      position = { ...position, headers: matches.length ? [...others, { name, matches }] : others };
    }
  }
  return position;
}

export function isPromoting(release: Release): boolean {
  return release.step >= release.steps.length;
}

function scaledPods(
  { replicas }: Rollout,
  scale: CanaryScale,
  maxWeight: number,
): number | undefined {
  if (scale === 'matchTrafficWeight') return undefined;
  return 'replicas' in scale ? scale.replicas : podsFor(replicas, scale.weight / maxWeight);
}

function routedGoal(
  view: View,
  wiring: RoutedWiring,
  stable: Hash,
  release: Release | undefined,
): Draft {
  const { state } = view;
  const { maxWeight, managedRoutes } = wiring;
  const { home, traffic } = state.intent;
  const { minPodsPerReplicaSet: minPods, dynamicStableScale } = state.config.settings;
  const spare = otherLane(home);
  const position = positionOf(release, maxWeight);
  const current = traffic ? Math.round(shareOf(traffic.split.weights, spare) * maxWeight) : 0;
  const isLost = release !== undefined && hasLostItsLane(view, release.revision);
  const allowed = isHeld(state) ? Math.min(position.weight, current) : position.weight;
  const asked = isLost ? 0 : allowed;
  // Rule 7: a step that lowers the weight does not wait for ever on a stable that cannot take it.
  const isStuck =
    isDead(view, stable) || (!isLost && cannotCarry(view, stable, 1 - asked / maxWeight));
  const weight = release && isStuck ? Math.max(asked, current) : asked;
  const routes = managedRoutes.flatMap((name) =>
    position.headers.filter((route) => route.name === name),
  );
  const countsAt = (at: number): Counts =>
    routedCounts({
      replicas: state.replicas,
      share: at / maxWeight,
      canaryPods: scaledPods(state, position.scale, maxWeight),
      minPods,
      dynamicStableScale: dynamicStableScale && !servesStableAlone(view),
    });
  // Requests with a routed header need a pod, whatever the weight and the scale are.
  const fewest = routes.length > 0 ? Math.min(1, state.replicas) : 0;
  const canary = Math.max(fewest, countsAt(Math.max(allowed, weight)).canary);
  const counts = { canary, stable: countsAt(asked).stable };
  const handover =
    state.stable !== undefined &&
    !release &&
    !laneHolds(view, home, stable) &&
    laneHolds(view, spare, stable);
  const split = {
    weights: weightsFor(spare, handover ? maxWeight : weight, maxWeight),
    ...(fewest > 0 && !isLost && { headers: { lane: spare, routes } }),
  };
  return { stable, candidate: release?.revision, counts, split, handover };
}

/**
 * Rule 7: a canary with no pod to serve it, or no Service, gives its requests back. Once its
 * lane has drained, the step's weight is the goal again, and waits for the pods under rule 1.
 */
function hasLostItsLane(view: View, candidate: Hash): boolean {
  const { state, seen } = view;
  const spare = otherLane(state.intent.home);
  if (isDrained(view, spare) || state.replicas === 0) return false;
  const isMissing = membersOf(view, spare).some(
    ({ backend }) => isService(backend) && !seen.selectors[backend],
  );
  return isMissing || !hasServingPod(view, candidate);
}

function plainGoal(view: View, stable: Hash, release: Release | undefined): Draft {
  const { state } = view;
  const { replicas } = state;
  const position = positionOf(release, 100);
  const draft = { stable, candidate: release?.revision, handover: false };
  if (!release) return { ...draft, counts: { stable: replicas, canary: 0 } };
  if (wiringOf(state).kind === 'blueGreen') {
    const canary = replicas && (scaledPods(state, position.scale, 100) ?? replicas);
    return { ...draft, counts: { stable: replicas, canary } };
  }
  const size = state.intent.sizes[release.revision];
  const reached = size?.of ? Math.round((100 * size.replicas) / size.of) : 0;
  const frozen = isHeld(state) && !isGate(release.steps[release.step]);
  const percent = frozen ? Math.min(position.weight, reached) : position.weight;
  if (!isRolling(view))
    return { ...draft, counts: { stable: replicas, canary: podsFor(replicas, percent / 100) } };
  const maySurge = amountOf(state.config.settings.maxSurge, replicas, 'up') > 0;
  const counts = basicCounts(replicas, percent, maySurge);
  // Rule 7: the stable revision makes up for the canary's pods that have failed.
  const restored = Math.min(replicas, counts.stable + missingPods(view, release.revision));
  return { ...draft, counts: { ...counts, stable: Math.max(counts.stable, restored) } };
}

function selectGoal(view: View, goal: Draft, member: Member): Hash | 'all' | undefined {
  const { state } = view;
  const selects = selectsOf(view, member);
  if (isBeingReleased(view, goal, member)) return 'all';
  if (member.place === 'active')
    return isActivating(view, goal, member) ? goal.candidate : goal.stable;
  if (member.place === state.intent.home) {
    const mayMove =
      !goal.handover || isDrained(view, member.place) || includes(selects, goal.stable);
    return mayMove ? goal.stable : undefined;
  }
  if (goal.candidate && (goal.counts.canary > 0 || state.replicas === 0)) return goal.candidate;
  const anchor = anchorOf(selects);
  if (anchor === undefined) return goal.stable;
  if (member.place !== 'preview' && !isDrained(view, member.place)) return undefined;
  // An idle ping or pong lane is left alone; so is one that the next release is about to take.
  const stays =
    !isExposed(view, member) ||
    (state.waiting && !state.paused && !isChangingWiring(view) && !freezeOnWaiting(view)) ||
    retainedUntil(view, anchor) > view.now;
  return stays && selects.length === 1 ? undefined : stays ? anchor : goal.stable;
}

/** Blue-green's switch: it begins once every new pod is ready. */
function isActivating(view: View, { stable, candidate }: Draft, member: Member): boolean {
  const { state } = view;
  if (wiringOf(state).kind !== 'blueGreen' || !candidate || !state.release) return false;
  if (!isPromoting(state.release)) return false;
  const selects = selectsOf(view, member);
  // Rule 7: it is taken back if the new pods all fail while the old ones are still there.
  if (selects !== 'all' && selects.includes(candidate))
    return hasServingPod(view, candidate) || !hasServingPod(view, stable);
  const full =
    sizeOf(state, candidate) >= state.replicas &&
    readyPods(view, candidate).length >=
      state.replicas - acceptedShortfall(view, candidate, state.replicas);
  return full && !state.paused;
}

/** A Service that new wiring leaves out must not stay pinned to a revision that will one day go. */
function isBeingReleased(view: View, goal: Draft, member: Member): boolean {
  const { state } = view;
  if (!isChangingWiring(view) || goal.handover) return false;
  const kept = layoutOf(state.config.wiring).members.some(
    ({ backend }) => backend === member.backend,
  );
  const selects = selectsOf(view, member);
  const othersGone = Object.entries(state.intent.sizes).every(
    ([revision, size]) => revision === goal.stable || size.replicas === 0,
  );
  return (
    !kept &&
    (selects === 'all' ||
      (othersGone && (isOnly(selects, goal.stable) || !isExposed(view, member))))
  );
}
