import { RequestFailed, type Send } from '@sluice/util';
import type { ClusterSettings } from './cluster-settings';

/** `prometheus`, `prometheus.monitoring.svc` and the like. */
const IN_CLUSTER_NAME = /^[a-z][\w-]*\.?$|\.svc(\.cluster\.local)?\.?$/;

/**
 * For the analyses of a cluster that Sluice does not run in. The name of a Service would lead to the
 * default cluster's, and a release would be judged by the metrics of another.
 */
export function fromAfar(
  send: Send,
  { name, prometheusAddress }: Pick<ClusterSettings, 'name' | 'prometheusAddress'>,
): Send {
  const chosen = prometheusAddress && new URL(prometheusAddress).origin;
  return async (request, signal) => {
    const { hostname, origin } = request.url;
    if (origin !== chosen && IN_CLUSTER_NAME.test(hostname))
      throw new RequestFailed(
        `${hostname} would be looked up where Sluice runs, and not in cluster ${name}: give an address that leads there from outside`,
      );
    return send(request, signal);
  };
}
