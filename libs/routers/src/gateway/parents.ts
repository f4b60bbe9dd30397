import type { RulesReading } from '@sluice/domain';
import type { KubeObject } from '@sluice/kubernetes';
import { missing, Unfit, type Context } from '../route';
import { gatewayClass, gatewayObject } from './objects';
import type { Condition, HttpRoute, ParentRef } from './objects';

const ALB_CONTROLLER = 'gateway.k8s.aws/alb';
const REQUIRED = ['Accepted', 'ResolvedRefs'];

/** Rule 3: a parent that cannot be found is not taken for a proxy, whose status would be enough. */
export async function isAlb(parent: ParentRef, { kube, id }: Context): Promise<boolean> {
  const { kind = 'Gateway', namespace = id.namespace, name } = parent;
  // As in a mesh.
  if (kind === 'Service') return false;
  if (kind !== 'Gateway') {
    throw new Unfit(
      `Sluice cannot tell what serves ${kind} ${name}: attach the HTTPRoute to a Gateway or a Service`,
    );
  }
  const gateway = gatewayObject.safeParse(await kube.get('Gateway', namespace, name)).data;
  if (!gateway) throw missing('Gateway', name, { ...id, namespace });
  const found = await kube.get('GatewayClass', '', gateway.spec.gatewayClassName);
  return gatewayClass.safeParse(found).data?.spec.controllerName === ALB_CONTROLLER;
}

/** Whether every parent has accepted all of the route as it is now. */
export function statusOf(route: KubeObject & HttpRoute, routeName: string): RulesReading {
  const { generation = 0, namespace: own } = route.metadata;
  const keyOf = ({
    kind = 'Gateway',
    namespace = own,
    name,
    sectionName,
    port,
  }: ParentRef): string => [kind, namespace, name, sectionName, port].join();
  for (const parent of route.spec.parentRefs) {
    const current = (route.status?.parents ?? [])
      .filter(({ parentRef }) => keyOf(parentRef) === keyOf(parent))
      .flatMap(({ conditions }) => conditions)
      .filter(({ observedGeneration }) => observedGeneration === generation);
    const where = `${parent.kind ?? 'Gateway'} ${parent.name}`;
    const objection = current.find(isObjection);
    if (objection) {
      const { type, status, reason = 'no reason' } = objection;
      return {
        applied: false,
        where,
        shows: `reports ${type}=${status} for ${routeName}: ${reason}`,
      };
    }
    if (!REQUIRED.every((type) => current.some((each) => each.type === type))) {
      return { applied: false, where, shows: `has not accepted the latest ${routeName} yet` };
    }
  }
  return { applied: true, evidence: [{ kind: 'route-status', route: routeName, generation }] };
}

function isObjection({ type, status }: Condition): boolean {
  return REQUIRED.includes(type)
    ? status !== 'True'
    : type === 'PartiallyInvalid' && status === 'True';
}
