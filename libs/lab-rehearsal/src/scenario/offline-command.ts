import type { RolloutId } from '@sluice/domain';
import { KubeCluster, type KubeClient } from '@sluice/kubernetes';
import { commandOffline } from '@sluice/saga';
import type { OfflineOperatorCommand } from './stage';

/** As `sluice abort --offline` begins. The moves are left to the workers. Says whether it was taken. */
export async function directOffline(
  kube: KubeClient,
  id: RolloutId,
  command: OfflineOperatorCommand,
): Promise<boolean> {
  const outcome = await commandOffline({ cluster: new KubeCluster(kube) }, id, async () => command);
  return outcome?.result === 'accepted';
}
