import type { Backend } from '@sluice/domain';
import type { Ingress, KubeClient, TargetGroupBinding } from '@sluice/kubernetes';
import { z } from 'zod';
import { pathsOf } from '../ingress';
import { actionOf } from './paths';

const ALB_CONTROLLERS = ['ingress.k8s.aws/alb', 'eks.amazonaws.com/alb'];
const ingressClass = z.object({ spec: z.object({ controller: z.string() }) });

export function classOf({ metadata, spec }: Ingress): string | undefined {
  return spec.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class'];
}

/**
 * The Services that an ALB's Ingress names, and that have no binding. Rule 3: one that is late, or
 * of a kind that Sluice does not know, must not read as no load balancer.
 */
export async function unboundServices(
  kube: KubeClient,
  ingresses: readonly Ingress[],
  bindings: readonly TargetGroupBinding[],
): Promise<Backend[]> {
  const bound = new Set(bindings.map(({ spec }) => spec.serviceRef.name));
  const byClass = new Map<string, Backend[]>();
  for (const ingress of ingresses) {
    const name = classOf(ingress) ?? '';
    const services = pathsOf(ingress.spec).flatMap(({ path: { backend } }) =>
      actionOf(backend) ? [] : (backend.service?.name ?? []),
    );
    const unbound = services.filter((service) => !bound.has(service));
    if (unbound.length > 0) byClass.set(name, [...(byClass.get(name) ?? []), ...unbound]);
  }
  const found = await Promise.all(
    [...byClass].map(async ([name, services]) => ((await isAlbClass(kube, name)) ? services : [])),
  );
  return found.flat();
}

/** The annotation names a class that need not exist, and the controller's is `alb` unless changed. */
async function isAlbClass(kube: KubeClient, name: string): Promise<boolean> {
  const found = /^[\w.-]+$/.test(name) ? await kube.get('IngressClass', '', name) : undefined;
  const controller = ingressClass.safeParse(found).data?.spec.controller;
  return controller ? ALB_CONTROLLERS.includes(controller) : name === 'alb';
}
