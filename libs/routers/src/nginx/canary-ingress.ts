import type { Backend, Lane, RolloutId } from '@sluice/domain';
import type { Ingress } from '@sluice/kubernetes';
import { pathsOf } from '../ingress';

const LONGEST_NAME = 253;

/** The name that Argo Rollouts gives it, so that Sluice takes over the one that is there. */
export function canaryName({ name }: RolloutId, main: string): string {
  const suffix = '-canary';
  return `${name}-${main}`.slice(0, LONGEST_NAME - suffix.length) + suffix;
}

/** The main Ingress's paths to the stable Service, sent to the canary Service instead. */
export function canarySpec(main: Ingress, lanes: Readonly<Record<Lane, Backend>>): Ingress['spec'] {
  const { defaultBackend, rules = [], ...shared } = main.spec;
  return {
    ...shared,
    rules: rules.flatMap((rule) => {
      const paths = (rule.http?.paths ?? []).flatMap((path) => {
        const { service } = path.backend;
        if (service?.name !== lanes.a) return [];
        return { ...path, backend: { service: { ...service, name: lanes.b } } };
      });
      return paths.length > 0 ? { ...rule, http: { paths } } : [];
    }),
  };
}

/** Each host and path, by which nginx pairs a canary, with the upstream that it leads to. */
export function upstreamsOf(
  spec: Ingress['spec'],
  only?: Backend,
): { place: string; upstream: string }[] {
  return pathsOf(spec).flatMap(({ host = '*', path: { path = '/', backend } }) => {
    const { service } = backend;
    if (!service || (only && service.name !== only)) return [];
    const port = service.port?.number ?? service.port?.name;
    return { place: host + path, upstream: `${service.name}:${port}` };
  });
}
