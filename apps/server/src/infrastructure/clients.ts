import type { KubeClient } from '@sluice/kubernetes';
import type { Aws } from '@sluice/metric-providers';
import type { Elbv2Client } from '@sluice/routers';

/** The clients of Kubernetes and AWS. None connects until it is used. */
export abstract class Clients {
  abstract readonly kube: KubeClient;
  abstract readonly elbv2: Elbv2Client;
  abstract readonly cloudWatch: Aws;
}
