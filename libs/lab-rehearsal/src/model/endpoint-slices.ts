import type { EndpointSlice, Pod, Service } from '@sluice/kubernetes';
import {
  batched,
  entry,
  holds,
  isTerminating,
  memoized,
  sameJson,
  selects,
  SERVICE_NAME_LABEL,
  type Clock,
} from '@sluice/lab-world';
import type { ApiServer } from './api-server';
import { CONTROLLER_LAG_MS } from './replica-sets';

type Endpoint = NonNullable<EndpointSlice['endpoints']>[number];

const endpointOf = memoized((pod: Pod): Endpoint => {
  const serving = holds(pod, 'Ready');
  const terminating = isTerminating(pod);
  return {
    addresses: [pod.status?.podIP ?? ''],
    conditions: { ready: serving && !terminating, serving, terminating },
    targetRef: { name: pod.metadata.name, uid: pod.metadata.uid },
  };
});

interface Followed {
  service: Service;
  /** Whether the slice has shown its present selector. */
  shown: boolean;
  /** What the selectors chose that were replaced before they were shown. */
  readonly overtaken: Endpoint[][];
}

/**
 * The EndpointSlice controller: one slice for each Service. Each selector shows for a moment, however
 * soon it is replaced, since the real controller can be quicker than whoever writes the next.
 */
export function runEndpointSlices(api: ApiServer, clock: Clock, namespace: string): void {
  const sliceName = (service: string): string => `${service}-pods`;

  const followed = new Map<string, Followed>();
  const addressed = (): Pod[] => api.list('Pod', namespace).filter((pod) => pod.status?.podIP);
  const chosen = (service: Service, pods: readonly Pod[]): Endpoint[] =>
    pods.filter((pod) => selects(service, pod.metadata.labels)).map(endpointOf);

  const wake: () => void = batched(clock, CONTROLLER_LAG_MS, () => {
    const pods = addressed();
    for (const each of followed.values()) {
      const { service } = each;
      const earlier = each.overtaken.shift();
      if (earlier) wake();
      else each.shown = true;
      const name = sliceName(service.metadata.name);
      const endpoints = earlier ?? chosen(service, pods);
      if (api.get('EndpointSlice', namespace, name)) {
        api.patch('EndpointSlice', namespace, name, { endpoints });
      } else {
        const labels = { [SERVICE_NAME_LABEL]: service.metadata.name };
        const metadata = { namespace, name, labels };
        api.create('EndpointSlice', { metadata, addressType: 'IPv4', endpoints });
      }
    }
  });

  api.watch('Pod', { namespace }, (_change, pod) => {
    if (pod.status?.podIP) wake();
  });
  api.watch('Service', { namespace }, (change, service) => {
    const { name } = service.metadata;
    if (change === 'deleted') {
      followed.delete(name);
      if (api.get('EndpointSlice', namespace, sliceName(name)))
        api.delete('EndpointSlice', namespace, sliceName(name));
      return;
    }
    const known = entry(followed, name, (): Followed => ({ service, shown: false, overtaken: [] }));
    if (!sameJson(known.service.spec.selector, service.spec.selector)) {
      if (!known.shown) known.overtaken.push(chosen(known.service, addressed()));
      known.shown = false;
    }
    known.service = service;
    wake();
  });
}
