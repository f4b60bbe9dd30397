import type { CanaryScale, HeaderRoute } from '../events/config';
import type { Release } from '../release/lifecycle';
import { isPromoting } from '../release/progress';
import type { Rollout } from '../rollout/state';
import { podsFor } from '../spec/replicas';

/** What the steps up to and including the current one add up to. */
interface Position {
  readonly weight: number;
  readonly scale: CanaryScale;
  readonly headers: readonly HeaderRoute[];
}

export function positionOf(release: Release | undefined, maxWeight: number): Position {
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

export function scaledPods(
  { replicas }: Rollout,
  scale: CanaryScale,
  maxWeight: number,
): number | undefined {
  if (scale === 'matchTrafficWeight') return undefined;
  return 'replicas' in scale ? scale.replicas : podsFor(replicas, scale.weight / maxWeight);
}
