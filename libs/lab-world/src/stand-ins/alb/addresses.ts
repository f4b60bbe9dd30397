import type { Ingress } from '@sluice/kubernetes';
import { sameJson } from '../../support/json';
import { isForAlb } from '../ingress';
import { reconciler, type Surroundings } from '../surroundings';
import { balancerOf } from './ingress-blueprint';
import type { LoadBalancers } from './load-balancers';

/** Keeps each Ingress's status on its load balancer's host name. Call the result after a deploy. */
export function publishAddresses(world: Surroundings, aws: LoadBalancers): () => void {
  const { kube, mirror, namespace } = world;
  const publish = reconciler(world, (name) => {
    const ingress: (Ingress & { status?: unknown }) | undefined = mirror.get('Ingress', name);
    const balancer = ingress && isForAlb(ingress) && aws.balancers.get(balancerOf(ingress));
    if (!balancer) return undefined;
    const status = { loadBalancer: { ingress: [{ hostname: balancer.hostname }] } };
    if (sameJson(ingress.status, status)) return undefined;
    return kube.patch('Ingress', namespace, name, { status }, 'status');
  });
  return () => mirror.all('Ingress').forEach(({ metadata }) => publish(metadata.name));
}
