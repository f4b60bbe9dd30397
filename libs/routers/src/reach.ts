// Which Services something other than the managed routes sends requests to. A wrong yes only makes
// a selector move the slow way, so any mention counts.
import type { KubeClient, KubeObject, TargetGroupBinding } from '@sluice/kubernetes';
import type { Route } from './route';

export async function listRouting(
  kube: KubeClient,
  namespace: string,
): Promise<readonly KubeObject[]> {
  const kinds = ['Ingress', 'VirtualService', 'HTTPRoute'] as const;
  return (await Promise.all(kinds.map((kind) => kube.list(kind, namespace)))).flat();
}

export function reachedAmong(
  services: readonly string[],
  objects: readonly KubeObject[],
  routes: readonly Route[],
  bindings: readonly TargetGroupBinding[],
): readonly string[] {
  const managed = new Map(routes.map(({ unmanaged }) => [unmanaged.metadata.uid, unmanaged]));
  const text = objects
    .map((object) => routingText(managed.get(object.metadata.uid) ?? object))
    .join();
  const handBound = bindings.filter(isHandMade).map(({ spec }) => spec.serviceRef.name);
  return services.filter(
    (name) => handBound.includes(name) || text.includes(`"${name}"`) || text.includes(`"${name}.`),
  );
}

function routingText(object: KubeObject): string {
  const actions = Object.entries(object.metadata.annotations ?? {}).filter(([key]) =>
    key.includes('/actions.'),
  );
  return (
    JSON.stringify('spec' in object ? object.spec : null) +
    actions.map(([, action]) => action).join()
  );
}

/** The controller labels the bindings that it makes for an Ingress or a Gateway with their stack. */
function isHandMade({ metadata }: TargetGroupBinding): boolean {
  return !Object.keys(metadata.labels ?? {}).some((key) => key.includes('/stack'));
}
