import type { ObjectReading, Rollout, RolloutId } from '@sluice/domain';
import { replacing, unavailable, whyDisowned, type KubeClient } from '@sluice/kubernetes';
import type { OfflineObjects } from '@sluice/saga';
import { offlineStatus } from './object-status';
import { readingOf, type RolloutObject } from './rollout-object';

export class KubeOfflineObjects implements OfflineObjects {
  constructor(private readonly kube: KubeClient) {}

  async read({ namespace, name }: RolloutId): Promise<ObjectReading | undefined> {
    const object = await this.kube.get('Rollout', namespace, name).catch(unavailable);
    return object && readingOf(object);
  }

  async announce(state: Rollout, now: number): Promise<void> {
    const { namespace, name } = state.id;
    const object: RolloutObject | undefined = await this.kube
      .get('Rollout', namespace, name)
      .catch(unavailable);
    if (!object || !state.owner || whyDisowned(object, state.owner)) return;
    const status = replacing(object.status, offlineStatus(object, state, now));
    const { resourceVersion } = object.metadata;
    await this.kube
      .patch('Rollout', namespace, name, { metadata: { resourceVersion }, status }, 'status')
      .catch(unavailable);
  }
}
