/** While one is in force, a new release waits. One that runs goes on, and can be aborted. */
export interface Freeze {
  readonly reason: string;
  /** Epoch milliseconds. Absent: until it is lifted. */
  readonly until?: number | undefined;
}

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
