import type { KubeObject } from '@sluice/kubernetes';
import type { Context } from '../route';
import { virtualService, type Rule, type VirtualService } from './objects';

/**
 * A gateway merges the VirtualServices of one host, and moves their catch-all routes to the end. A
 * narrower copy of one stays ahead, where it could take another's requests. This finds such another.
 */
export async function findMerged(
  { kube, id, wiring }: Context,
  object: KubeObject & VirtualService,
  weighted: readonly Rule[],
): Promise<KubeObject | undefined> {
  const own = gatewaysOf(object);
  if (own.length === 0 || !weighted.some(mayCatchAll)) return undefined;
  const managed = wiring.managedRoutes.flatMap((name) => [name, `${id.namespace}.${name}`]);
  return (await kube.list('VirtualService', undefined)).find((other) => {
    const { spec } = virtualService.safeParse(other).data ?? {};
    if (!spec?.http?.length || other.metadata.uid === object.metadata.uid) return false;
    if (!spec.hosts?.some((host) => object.spec.hosts?.includes(host))) return false;
    const gateways = gatewaysOf({ ...other, spec });
    // Two Gateways may select one proxy. Those for an inner and an outer one have the same catch-all routes.
    const hasOwnPaths = spec.http.some(
      (rule) => !mayCatchAll(rule) && !managed.includes(rule.name ?? ''),
    );
    return gateways.some((each) => hasOwnPaths || own.includes(each));
  });
}

function mayCatchAll({ match = [] }: Rule): boolean {
  return (
    match.length === 0 ||
    match.some(
      ({ uri, headers, method }) =>
        !headers && !method && (!uri || uri.prefix === '/' || uri.regex === '.*'),
    )
  );
}

/** As `namespace/name`. Istio also takes `name`, `./name` and `name.namespace.svc.cluster.local`. */
function gatewaysOf({ metadata, spec: { gateways = [] } }: KubeObject & VirtualService): string[] {
  return gateways
    .filter((gateway) => gateway !== 'mesh')
    .map((gateway) => {
      const written = gateway.replace(/^\.\//, '');
      const [name, namespace = metadata.namespace] = written.split('.');
      return written.includes('/') ? written : `${namespace}/${name}`;
    });
}
