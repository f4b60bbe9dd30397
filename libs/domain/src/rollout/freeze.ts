import type { Freeze } from '../events/values';

/** Of a rollout's own and its namespace's, the one that lasts longest. */
export function freezeInForce(
  freezes: readonly (Freeze | undefined)[],
  now: number,
): Freeze | undefined {
  const endOf = ({ until = Number.MAX_VALUE }: Freeze): number => until;
  return freezes
    .flatMap((freeze) => (freeze && endOf(freeze) > now ? freeze : []))
    .sort((a, b) => endOf(b) - endOf(a))[0];
}
