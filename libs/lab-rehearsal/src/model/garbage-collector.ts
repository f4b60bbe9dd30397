import { batched, type Clock } from '@sluice/lab-world';
import type { ApiServer } from './api-server';
import { CONTROLLER_LAG_MS, ownerOf } from './replica-sets';

/** Deletes the ReplicaSets whose Rollout object is gone. */
export function runGarbageCollector(api: ApiServer, clock: Clock, namespace: string): void {
  const wake = batched(clock, CONTROLLER_LAG_MS, () => {
    for (const set of api.list('ReplicaSet', namespace)) {
      const owner = ownerOf(set);
      if (owner?.kind !== 'Rollout') continue;
      if (api.get('Rollout', namespace, owner.name)?.metadata.uid !== owner.uid)
        api.delete('ReplicaSet', namespace, set.metadata.name);
    }
  });
  api.watch('Rollout', { namespace }, (change) => {
    if (change === 'deleted') wake();
  });
  api.watch('ReplicaSet', { namespace }, (_change, set) => {
    if (ownerOf(set)?.kind === 'Rollout') wake();
  });
}
