// A rehearsal has one namespace, with a name of its own, so no reference may name another.
import { isObject } from '@sluice/lab-world';
import { destinationsOf } from './backends';
import type { Draft } from './draft';

const GATEWAY_PLUGIN = 'argoproj-labs/gatewayAPI';

/** Whatever is outside the namespace gets a name that no Service of the Rollout has. */
function localName(host: string, namespace: string): string {
  const [name = host, where = namespace] = host.split('.');
  return where === namespace ? name : `${name}-${where}`.replace(/[^a-z0-9-]/g, 'x');
}

export function dropNamespaces(draft: Draft): void {
  const { given, namespace } = draft;
  for (const destination of given.all('VirtualService').flatMap(destinationsOf))
    destination.host = localName(destination.host, namespace);
  for (const { spec } of given.all('DestinationRule')) spec.host = localName(spec.host, namespace);
  for (const { spec } of given.all('HTTPRoute')) {
    for (const parent of spec.parentRefs ?? []) delete parent.namespace;
    for (const backend of (spec.rules ?? []).flatMap(({ backendRefs = [] }) => backendRefs)) {
      backend.name = localName(`${backend.name}.${backend.namespace ?? namespace}`, namespace);
      delete backend.namespace;
    }
  }

  const routing: Readonly<Record<string, unknown>> =
    draft.rollout.spec.strategy.canary?.trafficRouting ?? {};
  const patch = (trafficRouting: object): void =>
    draft.patchSpec({ strategy: { canary: { trafficRouting } } });
  const { plugins, istio } = routing;
  if (isObject(plugins) && GATEWAY_PLUGIN in plugins)
    patch({ plugins: { [GATEWAY_PLUGIN]: { namespace: null } } });
  if (!isObject(istio)) return;
  const local = (service: unknown): unknown =>
    isObject(service) ? { ...service, name: String(service['name']).split('.')[0] } : service;
  const { virtualService, virtualServices } = istio;
  patch({
    istio: {
      virtualService: local(virtualService),
      virtualServices: Array.isArray(virtualServices) ? virtualServices.map(local) : undefined,
    },
  });
}
