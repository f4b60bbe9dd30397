import type { Gate } from '../events/gates';
import type { TrainSpec } from '../events/train';
import type { RolloutId } from '../events/values';
import { upstreamsOf } from '../rollout/dependency';
import { formatRolloutId } from '../rollout/rollout-id';

/** Rollouts that wait for each other, as `a`, `b`, `a`. Nothing could start among them. */
export function findCycle(
  roots: readonly RolloutId[],
  gatesOf: (id: RolloutId) => readonly Gate[],
  train?: TrainSpec,
): readonly string[] | undefined {
  const stageOf = new Map(
    train?.stages.flatMap(({ rollouts }, index) =>
      rollouts.map((id) => [formatRolloutId(id), index] as const),
    ),
  );
  const awaited = (id: RolloutId): readonly RolloutId[] => {
    const index = stageOf.get(formatRolloutId(id)) ?? -1;
    return [
      // Its own gate on itself stands open. Its stage's does not.
      ...upstreamsOf(gatesOf(id), id).filter(
        (each) => formatRolloutId(each) !== formatRolloutId(id),
      ),
      ...upstreamsOf(train?.stages[index]?.gates ?? [], id),
      ...(train?.stages[index - 1]?.rollouts ?? []),
    ];
  };
  const cleared = new Set<string>();
  const path: string[] = [];
  const visit = (id: RolloutId): readonly string[] | undefined => {
    const name = formatRolloutId(id);
    if (cleared.has(name)) return undefined;
    if (path.includes(name)) return [...path.slice(path.indexOf(name)), name];
    path.push(name);
    const cycle = firstOf(awaited(id), visit);
    path.pop();
    cleared.add(name);
    return cycle;
  };
  return firstOf(roots, visit);
}

function firstOf<Item, Found>(
  items: readonly Item[],
  find: (item: Item) => Found | undefined,
): Found | undefined {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}
