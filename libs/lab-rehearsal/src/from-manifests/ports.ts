// The stand-ins route by Service and not by port, so a wrong port has to be looked for.
import { backendsOf, describeRoute, routesIn } from './backends';
import type { Draft } from './draft';
import type { Pods } from './pods';
import { selectsRollout } from './services';

export function checkPorts(draft: Draft, pods: Pods): void {
  const { given, faults } = draft;
  const { containers, initContainers = [] } = pods.template.spec;
  const declared = [...containers, ...initContainers].flatMap(({ ports = [] }) => ports);
  for (const route of routesIn(draft)) {
    for (const { service: name, port } of backendsOf(route)) {
      const service = draft.get('Service', name);
      if (!service || !selectsRollout(service, pods)) continue;
      const { ports = [] } = service.spec;
      // Istio takes a Service's only port, whichever the route names.
      const isFree = port === undefined || (route.kind === 'VirtualService' && ports.length === 1);
      const index = ports.findIndex((each) => isFree || each.port === port || each.name === port);
      const target = ports[index]?.targetPort;
      if (index < 0 && !isFree) {
        const message = `Service ${name} has no port ${port}, to which ${describeRoute(route)} sends requests`;
        faults.push(given.about(service, ['spec', 'ports'], message));
      } else if (typeof target === 'string' && !declared.some((each) => each.name === target)) {
        const message = `Service ${name} targets the port ${target}, but no container of Rollout ${draft.name} has a port of that name`;
        faults.push(given.about(service, ['spec', 'ports', index, 'targetPort'], message));
      }
    }
  }
}
