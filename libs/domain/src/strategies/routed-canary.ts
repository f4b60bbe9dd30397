// A canary behind a router: the step's weight goes to the spare lane, and each side has pods for its share.
import type { CanaryScale, RoutedWiring } from '../events/config';
import { isPausedOrInconclusive } from '../release/progress';
import { cannotCarry, failsWithCanary, hasLostItsLane, isDead } from '../safety/fallback';
import { servesStableAlone } from '../safety/reachability';
import { routedCounts, type Counts } from '../spec/replicas';
import { otherLane, shareOf } from '../spec/split';
import type { Strategy } from './goal';
import { podsAhead } from './pods-ahead';
import { positionOf, scaledPods } from './position';
import { wayHome } from './way-home';

export const routedCanary =
  ({ maxWeight, managedRoutes }: RoutedWiring): Strategy =>
  (view, stable, release) => {
    const { state } = view;
    const { home, traffic } = state.intent;
    const { minPodsPerReplicaSet: minPods, dynamicStableScale } = state.config.settings;
    const spare = otherLane(home);
    const position = positionOf(release, maxWeight);
    const countsAt = (weight: number, scale: CanaryScale = position.scale): Counts =>
      routedCounts({
        replicas: state.replicas,
        share: weight / maxWeight,
        canaryPods: scaledPods(state, scale, maxWeight),
        minPods,
        dynamicStableScale:
          dynamicStableScale && !servesStableAlone(view) && !failsWithCanary(view),
      });
    const routed = { trafficBy: 'weights', isRolling: false } as const;

    if (!release) {
      const { lane, isHandBack, standIn } = wayHome(view, stable);
      const everything = { lane, weight: maxWeight };
      return {
        ...routed,
        isHandBack,
        standIn,
        stable: { revision: stable, pods: state.replicas, traffic: everything },
      };
    }

    const current = traffic ? Math.round(shareOf(traffic.split.weights, spare) * maxWeight) : 0;
    // A pause lets the weight fall and not rise.
    const planned = isPausedOrInconclusive(state)
      ? Math.min(position.weight, current)
      : position.weight;
    const isLost = hasLostItsLane(view, release.revision);
    const asked = isLost ? 0 : planned;
    // A weight is not lowered toward a stable revision that will never be able to take it.
    const isStableDead = isDead(view, stable);
    const isStuck = isStableDead || (!isLost && cannotCarry(view, stable, 1 - asked / maxWeight));
    const weight = isStuck ? Math.max(asked, current) : asked;
    // Nor is a header route taken away, since its requests would go to that revision too.
    const written = traffic?.split.headers?.lane === spare ? traffic.split.headers.routes : [];
    const kept = written.filter(
      ({ name }) => isStableDead && !position.headers.some((each) => each.name === name),
    );
    const inOrder = <Route extends { name: string }>(routes: readonly Route[]): Route[] =>
      managedRoutes.flatMap((name) => routes.filter((route) => route.name === name));
    const headerRoutes = inOrder([...position.headers, ...kept]);
    const mirrorRoutes = inOrder(position.mirrors);
    // Requests with a routed header need a pod, whatever the weight and the scale are. So do copies.
    const fewest = headerRoutes.length + mirrorRoutes.length > 0 ? Math.min(1, state.replicas) : 0;
    const routes = fewest > 0 && !isLost && { headerRoutes, mirrorRoutes };
    const pods = Math.max(fewest, countsAt(Math.max(planned, weight)).canary);
    const podsAt = (step: number): number => {
      const later = positionOf({ ...release, step }, maxWeight);
      return countsAt(later.weight, later.scale).canary;
    };
    // The stable side is sized for what is asked of it, so that it grows before it is given that. A canary
    // that has lost its requests keeps its size, so that it can recover.
    return {
      ...routed,
      isHandBack: false,
      stable: {
        revision: stable,
        pods: countsAt(asked).stable,
        traffic: { lane: home, weight: maxWeight - weight },
      },
      canary: {
        revision: release.revision,
        pods,
        podsAhead: podsAhead(view, release, pods, podsAt),
        traffic: { lane: spare, weight, ...routes },
      },
    };
  };
