// What something other than the managed routes sends requests to: Services, and Istio's subsets.
import { layoutOf, type Backend, type RoutingFacts, type UnnamedFact } from '@sluice/domain';
import {
  readSelector,
  type Ingress,
  type KubeClient,
  type KubeObject,
  type TargetGroupBinding,
} from '@sluice/kubernetes';
import type { Scope } from '@sluice/saga';
import { parseForward } from './alb/action';
import { isForAlbRoute } from './bindings';
import { destinationRule, serviceAt } from './istio/objects';
import type { Route } from './route';

export type Reach = Pick<RoutingFacts, 'reached' | 'unnamed'>;
export const NO_REACH: Reach = { reached: [], unnamed: {} };

interface Destination {
  readonly service: string;
  readonly subset?: string | undefined;
}

export async function findReach(
  kube: KubeClient,
  scope: Scope,
  routes: readonly Route[],
  {
    ingresses,
    bindings,
  }: { ingresses: readonly Ingress[]; bindings: readonly TargetGroupBinding[] },
): Promise<Reach> {
  const { namespace } = scope.id;
  const kinds = ['VirtualService', 'HTTPRoute', 'GRPCRoute'] as const;
  const others = await Promise.all(kinds.map((kind) => kube.list(kind, namespace)));
  const objects = [...ingresses, ...others.flat()];
  const managed = new Map(routes.map(({ unmanaged }) => [unmanaged.metadata.uid, unmanaged]));
  const destinations = objects.flatMap((object) =>
    destinationsOf(managed.get(object.metadata.uid) ?? object, namespace),
  );
  const rules = destinations.some(({ subset }) => subset)
    ? await kube.list('DestinationRule', namespace)
    : [];
  const subsets = rules.flatMap((rule) => subsetsInUse(rule, destinations, namespace));
  const named = layoutOf(scope.wiring).members.map(({ backend }) => backend);
  return {
    reached: [
      ...destinations.filter(({ subset }) => !subset).map(({ service }) => service),
      ...subsets.map(([backend]) => backend),
      ...bindings.filter((each) => !isForAlbRoute(each)).map(({ spec }) => spec.serviceRef.name),
    ],
    unnamed: Object.fromEntries(subsets.filter(([backend]) => !named.includes(backend))),
  };
}

function subsetsInUse(
  rule: KubeObject,
  destinations: readonly Destination[],
  namespace: string,
): (readonly [Backend, UnnamedFact])[] {
  const { host = '', subsets = [] } = destinationRule.safeParse(rule).data?.spec ?? {};
  const service = serviceAt(host, namespace);
  return subsets
    .filter(({ name }) =>
      destinations.some((each) => each.service === service && each.subset === name),
    )
    .map(({ name, labels }) => [
      `${rule.metadata.name}/${name}`,
      { ...readSelector(labels, 0), service },
    ]);
}

function destinationsOf(object: KubeObject, namespace: string): Destination[] {
  const forwarded = Object.entries(object.metadata.annotations ?? {})
    .filter(([key]) => key.includes('/actions.'))
    .flatMap(([, action]) => parseForward(action)?.targets ?? [])
    .flatMap(({ serviceName }) => (serviceName ? { service: serviceName } : []));
  return [...forwarded, ...referencesIn('spec' in object ? object.spec : {}, 'spec', namespace)];
}

/** Walks a whole spec, so that default backends, mirrors and every protocol's routes count alike. */
function referencesIn(value: unknown, key: string, namespace: string): Destination[] {
  if (Array.isArray(value)) return value.flatMap((item) => referencesIn(item, key, namespace));
  if (typeof value !== 'object' || value === null) return [];
  const { name, host, subset, port } = value as Readonly<Record<string, unknown>>;
  if (['destination', 'mirror'].includes(key) && typeof host === 'string')
    return [
      {
        service: serviceAt(host, namespace),
        subset: typeof subset === 'string' ? subset : undefined,
      },
    ];
  const inner = Object.entries(value).flatMap(([field, each]) =>
    referencesIn(each, field, namespace),
  );
  // An ALB's backend with this port names an action, and no Service.
  const isAction = JSON.stringify(port) === '{"name":"use-annotation"}';
  const isReference = ['service', 'backendRef', 'backendRefs'].includes(key) && !isAction;
  return isReference && typeof name === 'string' ? [{ service: name }, ...inner] : inner;
}
