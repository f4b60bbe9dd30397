import { connectKubernetes, type KubeClient } from '@sluice/kubernetes';
import { messageOf } from '@sluice/util';
import type { Logger } from 'pino';

const REPEAT_MS = 60_000;

/**
 * The server starts whether or not the cluster answers. Watches then fail over and over, one for
 * each kind, so a cause is logged at most once a minute.
 */
export function connectCluster(
  kubeconfig: string | undefined,
  logger: Pick<Logger, 'warn'>,
): KubeClient {
  const recent = new Set<string>();
  return connectKubernetes(kubeconfig, {
    onWatchError(kind, error) {
      const cause = messageOf(error);
      if (recent.has(cause)) return;
      recent.add(cause);
      setTimeout(() => recent.delete(cause), REPEAT_MS).unref();
      logger.warn({ kind, cause }, 'a watch of the cluster failed, and will start again');
    },
  });
}
