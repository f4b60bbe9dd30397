import { connectAws, type AwsOptions } from '@sluice/analysis';
import { Clusters } from '@sluice/application';
import { inCluster } from '@sluice/domain';
import {
  connectKubernetes,
  DistinctClusters,
  readOnly,
  type KubeClient,
  type KubeSource,
} from '@sluice/kubernetes';
import type { Aws } from '@sluice/metric-providers';
import { connectElbv2, type Elbv2Access, type Elbv2Error, type Elbv2Action } from '@sluice/routers';
import { messageOf } from '@sluice/util';
import type { Logger } from 'pino';
import { pause } from '../pause';
import type { Settings } from '../settings';
import { awsOptionsOf, eksTokens } from './aws-role';
import type { ClusterSettings } from './cluster-settings';

const REPEAT_MS = 60_000;

/** A cluster, with its clients of Kubernetes and AWS. None connects until it is used. */
export interface ConnectedCluster extends ClusterSettings {
  readonly source: KubeSource | undefined;
  readonly kube: KubeClient;
  readonly elbv2: Omit<Elbv2Access, 'cache' | 'sleep'>;
  readonly cloudWatch: Aws;
}

export class ConnectedClusters extends Clusters<ConnectedCluster> {}

/** The server starts whether or not a cluster answers. */
export function connectClusters(
  { clusters, outbound, SLUICE_SHADOW }: Settings,
  logger: Pick<Logger, 'warn'>,
  onAwsCall?: (cluster: string, action: Elbv2Action, failure?: Elbv2Error) => void,
): ConnectedClusters {
  const distinct = new DistinctClusters(pause);
  const connected = clusters.map((settings): ConnectedCluster => {
    const { name, namespaces, budget } = settings;
    const { cluster } = inCluster(name);
    const aws = awsOptionsOf(settings, outbound.aws);
    const source = kubeSourceOf(settings, aws);
    const onWatchError = watchErrorLog(cluster, logger);
    const client = connectKubernetes(source, { cluster, onWatchError });
    const kube = distinct.add(client, namespaces, onWatchError);
    const elbv2 = connectElbv2({ ...aws, onCall: (...call) => onAwsCall?.(name, ...call) });
    return {
      ...settings,
      source,
      kube: SLUICE_SHADOW ? readOnly(kube) : kube,
      elbv2: { client: elbv2, cluster, budget },
      cloudWatch: connectAws(aws),
    };
  });
  return new ConnectedClusters(connected);
}

export function kubeSourceOf(
  { eks, kubeconfig, context }: Pick<ClusterSettings, 'eks' | 'kubeconfig' | 'context'>,
  aws: AwsOptions,
): KubeSource | undefined {
  if (!eks) return kubeconfig && { kubeconfig, context };
  const { name, endpoint: server, certificateAuthority } = eks;
  return { server, certificateAuthority, token: eksTokens(name, aws) };
}

/** While a cluster is away its watches fail over and over, so a cause is logged at most once a minute. */
function watchErrorLog(
  cluster: string | undefined,
  logger: Pick<Logger, 'warn'>,
): (kind: string, error: unknown) => void {
  const recent = new Set<string>();
  return (kind, error) => {
    const cause = messageOf(error);
    if (recent.has(cause)) return;
    recent.add(cause);
    setTimeout(() => recent.delete(cause), REPEAT_MS).unref();
    logger.warn({ cluster, kind, cause }, 'a watch of the cluster failed, and will start again');
  };
}
