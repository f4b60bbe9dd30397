import type { EndpointSlice, Pod } from '@sluice/kubernetes';
import { batched, type Clock } from '../support/clock';
import { memoized } from '../support/json';
import { holds, isTerminating, selects } from '../support/objects';
import { SERVICE_NAME_LABEL } from '../stand-ins/endpoints';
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

/** The EndpointSlice controller: one slice for each Service. */
export function runEndpointSlices(api: ApiServer, clock: Clock, namespace: string): void {
  const sliceName = (service: string): string => `${service}-pods`;

  const wake = batched(clock, CONTROLLER_LAG_MS, () => {
    const pods = api.list('Pod', namespace).filter((pod) => pod.status?.podIP);
    for (const service of api.list('Service', namespace)) {
      const name = sliceName(service.metadata.name);
      const endpoints = pods.filter((pod) => selects(service, pod.metadata.labels)).map(endpointOf);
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
  api.watch('Service', { namespace }, (change, { metadata }) => {
    const name = sliceName(metadata.name);
    if (change === 'upserted') wake();
    else if (api.get('EndpointSlice', namespace, name))
      api.delete('EndpointSlice', namespace, name);
  });
}
