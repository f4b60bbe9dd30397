// Blue-green: the new revision runs beside the whole of the old, and the active Service is switched to it.
import type { Hash } from '../events/values';
import { isPromoting } from '../release/progress';
import { namesRevision } from '../rollout/intent';
import { sizeOf } from '../rollout/state';
import { acceptedShortfall } from '../safety/fallback';
import { hasServingPod, membersOf, readyPods, selectsOf, type View } from '../world/view';
import type { Strategy } from './goal';
import { positionOf, scaledPods } from './position';

export const blueGreen: Strategy = (view, stable, release) => {
  const { state } = view;
  const { replicas } = state;
  const pods = replicas && (scaledPods(state, positionOf(release, 100).scale, 100) ?? replicas);
  return {
    trafficBy: 'selector',
    isRolling: false,
    isHandBack: false,
    stable: { revision: stable, pods: replicas },
    canary: release && { revision: release.revision, pods },
    active:
      release && isPromoting(release) && isSwitching(view, stable, release.revision)
        ? release.revision
        : undefined,
  };
};

/** The switch begins once every new pod is ready. */
function isSwitching(view: View, stable: Hash, candidate: Hash): boolean {
  const { state } = view;
  // It is taken back if the new pods all fail while the old ones are still there.
  if (membersOf(view, 'active').some((member) => namesRevision(selectsOf(view, member), candidate)))
    return hasServingPod(view, candidate) || !hasServingPod(view, stable);
  const needed = state.replicas - acceptedShortfall(view, candidate, state.replicas);
  const isFull =
    sizeOf(state, candidate) >= state.replicas && readyPods(view, candidate).length >= needed;
  return isFull && !state.paused;
}
