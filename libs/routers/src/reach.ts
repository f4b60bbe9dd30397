// What something other than the managed routes sends requests to: Services, and Istio's subsets.
import { layoutOf, type Backend, type RoutingFacts, type UnnamedFact } from '@sluice/domain';
import {
  type Ingress,
  type KindName,
  KINDS,
  type KubeClient,
  type KubeObject,
  readSelector,
  type TargetGroupBinding,
} from '@sluice/kubernetes';
import type { Scope } from '@sluice/saga';
import { ADAPTERS, REACHING_KINDS } from './adapters';
import { isForAlbRoute } from './bindings';
import { destinationRule, serviceAt } from './istio/objects';
import { type Destination } from './references';
import type { Route } from './route';
import type { RouteLists } from './unused-kinds';

export type Reach = Pick<RoutingFacts, 'reached' | 'unnamed'>;
export const NO_REACH: Reach = { reached: [], unnamed: {} };

interface Surroundings {
  readonly ingresses: readonly Ingress[];
  readonly bindings: readonly TargetGroupBinding[];
  readonly lists: Pick<RouteLists, 'list'>;
}

export async function findReach(
  kube: KubeClient,
  scope: Scope,
  routes: readonly Route[],
  { ingresses, bindings, lists }: Surroundings,
): Promise<Reach> {
  const { namespace } = scope.id;
  const managed = new Map(routes.map(({ unmanaged }) => [unmanaged.metadata.uid, unmanaged]));
  const list = async (kind: KindName): Promise<KubeObject[]> => {
    // A namespace that has a managed route may have others like it that lead here.
    const elsewhere = [...managed.values()].filter(
      (route) => groupOf(route.apiVersion) === groupOf(KINDS[kind].apiVersion),
    );
    const namespaces = new Set([
      namespace,
      ...elsewhere.map(({ metadata }) => metadata.namespace ?? namespace),
    ]);
    return (await Promise.all([...namespaces].map((each) => lists.list(kind, each)))).flat();
  };
  const found = await Promise.all(
    REACHING_KINDS.map(async (kind) => {
      const objects = kind === 'Ingress' ? ingresses : await list(kind);
      return objects
        .map((object) => managed.get(object.metadata.uid) ?? object)
        .flatMap((object) => destinationsOf(object, kind, namespace));
    }),
  );
  const destinations = found.flat();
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

/** What a route sends requests to in `namespace`. By default, that is its own. */
export function destinationsOf(
  route: KubeObject,
  kind = route.kind as KindName,
  namespace = route.metadata.namespace ?? '',
): readonly Destination[] {
  return ADAPTERS.flatMap(({ references }) => references[kind]?.(route, namespace) ?? []);
}

function groupOf(apiVersion = ''): string | undefined {
  return apiVersion.split('/')[0];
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
