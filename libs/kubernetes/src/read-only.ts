import { KubeError, type KubeClient } from './client';

/** A client whose writes never leave the process, whatever its credentials would allow. */
export function readOnly(kube: KubeClient): KubeClient {
  const refuse = (): Promise<never> =>
    Promise.reject(new KubeError(403, 'this server only reads the cluster'));
  return {
    cluster: kube.cluster,
    get: (kind, namespace, name) => kube.get(kind, namespace, name),
    list: (kind, namespace, labels) => kube.list(kind, namespace, labels),
    now: () => kube.now(),
    watch: (kind, scope, listener) => kube.watch(kind, scope, listener),
    create: refuse,
    patch: refuse,
    delete: refuse,
    evict: refuse,
  };
}
