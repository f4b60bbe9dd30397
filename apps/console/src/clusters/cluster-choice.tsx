import { DEFAULT_CLUSTER, EVERY_CLUSTER } from '@sluice/domain';
import type { VNode } from 'preact';
import { useSession } from '../session';

interface Props {
  /** A name, or `*`. Undefined is the default cluster. */
  readonly chosen: string | undefined;
  readonly choose: (cluster: string) => void;
}

/** Nothing, where the default cluster is all that there is to choose. */
export function ClusterChoice({ chosen = DEFAULT_CLUSTER, choose }: Props): VNode | null {
  // An address may name one in which the user has no role.
  const names = new Set([...useSession().clusters.map(({ name }) => name), chosen]);
  names.delete(EVERY_CLUSTER);
  if ([...names].every((name) => name === DEFAULT_CLUSTER)) return null;
  return (
    <label class="field">
      Cluster
      <select value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
        <option value={EVERY_CLUSTER}>All clusters</option>
        {[...names].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </label>
  );
}
