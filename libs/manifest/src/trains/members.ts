import {
  findCycle,
  formatRolloutId,
  membersOfTrain,
  upstreamOf,
  type Gate,
  type RolloutId,
  type TrainSpec,
} from '@sluice/domain';
import type { Path } from '@sluice/manifest-core';

export interface TrainFault {
  readonly path: Path;
  readonly message: string;
}

/** Every rollout that a train names, as a member or in a gate. */
export function referencesOf({ stages }: TrainSpec): readonly { id: RolloutId; path: Path }[] {
  return stages.flatMap(({ rollouts, gates }, stage) => [
    ...rollouts.map((id, index) => ({ id, path: ['spec', 'stages', stage, 'rollouts', index] })),
    ...gates.flatMap((gate, index) =>
      gate.kind === 'dependency'
        ? {
            id: upstreamOf(gate.upstream),
            path: ['spec', 'stages', stage, 'gates', index, 'after'],
          }
        : [],
    ),
  ]);
}

export function unknownMembers(
  spec: TrainSpec,
  isKnown: (id: RolloutId) => boolean,
  where: string,
): readonly TrainFault[] {
  return referencesOf(spec)
    .filter(({ id }) => !isKnown(id))
    .map(({ id, path }) => ({
      path,
      message: `there is no rollout ${formatRolloutId(id)} ${where}`,
    }));
}

export function cycleIn(
  spec: TrainSpec,
  gatesOf: (id: RolloutId) => readonly Gate[],
): readonly TrainFault[] {
  const cycle = findCycle(membersOfTrain(spec), gatesOf, spec);
  return cycle ? [{ path: ['spec', 'stages'], message: describeCycle(cycle) }] : [];
}

export function describeCycle([first, ...rest]: readonly string[]): string {
  return `there is a cycle: ${first} waits for ${rest.join(', which waits for ')}`;
}
