// A canary with no router: requests go wherever there is a pod, so a step's weight is a number of pods.
import type { Release } from '../release/lifecycle';
import { isJudging, isPausedOrInconclusive } from '../release/progress';
import { missingPods } from '../safety/fallback';
import { isRolling } from '../safety/reachability';
import { amountOf, basicCounts, podsFor, type Counts } from '../spec/replicas';
import type { View } from '../world/view';
import type { Strategy } from './goal';
import { positionOf } from './position';

export const routerlessCanary: Strategy = (view, stable, release) => {
  const counts = release ? countsFor(view, release) : { stable: view.state.replicas, canary: 0 };
  return {
    trafficBy: 'pods',
    isRolling: isRolling(view),
    isHandBack: false,
    stable: { revision: stable, pods: counts.stable },
    canary: release && { revision: release.revision, pods: counts.canary },
  };
};

function countsFor(view: View, release: Release): Counts {
  const { state } = view;
  const { replicas } = state;
  const { weight } = positionOf(release, 100);
  const size = state.intent.sizes[release.revision];
  const reached = size?.rolloutReplicas
    ? Math.round((100 * size.replicas) / size.rolloutReplicas)
    : 0;
  const isStopped = isPausedOrInconclusive(state) && !isJudging(release.steps[release.step]);
  const percent = isStopped ? Math.min(weight, reached) : weight;
  // Some Service selects the stable pods alone, so the canary's come on top of those.
  if (!isRolling(view)) return { stable: replicas, canary: podsFor(replicas, percent / 100) };
  const maySurge = amountOf(state.config.settings.maxSurge, replicas, 'up') > 0;
  const counts = basicCounts(replicas, percent, maySurge);
  // The stable revision makes up for the canary's pods that have failed.
  const restored = Math.min(replicas, counts.stable + missingPods(view, release.revision));
  return { ...counts, stable: Math.max(counts.stable, restored) };
}
