import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Ingress } from '@sluice/kubernetes';
import type { ClusterObject } from '@sluice/lab-rehearsal';
import { ALB_GATEWAY_CONTROLLER, isForAlb, NODE_NAME } from '@sluice/lab-world';
import { findOnPath } from '../cluster/binaries';
import type { ControlPlane } from '../cluster/control-plane';
import { standInDefinition, type KindOutline } from '../cluster/crds';
import { flags, LabProcess } from '../cluster/processes';
import { NO_REAL_AWS } from '../cluster/sluice-server';
import { serveAwsFront } from './aws-front';
import { GATEWAY_API_KINDS } from './gateway-kinds';
import { startMoto, type Moto } from './moto';
import { MotoFollower } from './moto-follower';
import { answersOk, ingressClassesOf, nextPort, type Peer } from './peer';

const PROGRAMS = ['aws-load-balancer-controller', 'moto_server'] as const;
const ELBV2 = { group: 'elbv2.k8s.aws', versions: ['v1beta1'] };
const GATEWAY = { group: 'gateway.k8s.aws', versions: ['v1', 'v1beta1'] };
const KINDS: readonly KindOutline[] = [
  { ...ELBV2, kind: 'IngressClassParams', plural: 'ingressclassparams', namespaced: false },
  { ...GATEWAY, kind: 'TargetGroupConfiguration' },
  { ...GATEWAY, kind: 'LoadBalancerConfiguration' },
  { ...GATEWAY, kind: 'ListenerRuleConfiguration' },
];
/** Every service that the controller has a client for, by the names of the AWS SDK. */
const SERVICES = [
  'EC2',
  'ACM',
  'WAFV2',
  'WAF Regional',
  'Shield',
  'Resource Groups Tagging API',
  'STS',
  'Global Accelerator',
  'Route 53',
];

const isAlbIngress = (object: ClusterObject): boolean =>
  object.kind === 'Ingress' && isForAlb(object as unknown as Ingress);

/** The AWS Load Balancer Controller, on moto. Requests follow moto's rules through the stand-in ALB. */
export const albController: Peer = {
  name: 'the AWS Load Balancer Controller',
  gatewayController: ALB_GATEWAY_CONTROLLER,
  serves: (object) =>
    isAlbIngress(object) ||
    JSON.stringify(object.spec ?? {}).includes(`"${ALB_GATEWAY_CONTROLLER}"`),
  find: async () => findOnPath(PROGRAMS) ?? `${PROGRAMS.join(' and ')} are not both on PATH`,

  async start({ plane, world, objects, programs, defer }) {
    const moto = await startMoto(programs.moto_server ?? '', defer);
    const credentials = { accessKeyId: 'lab', secretAccessKey: 'lab' };
    const client = new ElasticLoadBalancingV2({
      endpoint: moto.url,
      region: NO_REAL_AWS.AWS_REGION,
      credentials,
    });
    defer(() => client.destroy());
    const follower = new MotoFollower(world, client);
    const front = await serveAwsFront(world, moto.url, follower, defer);
    await prepare(plane, moto, objects);

    const probe = `127.0.0.1:${nextPort()}`;
    const endpoints = [
      `Elastic Load Balancing v2=${front}`,
      ...SERVICES.map((name) => `${name}=${moto.url}`),
    ];
    const args = flags({
      kubeconfig: plane.kubeconfig,
      'cluster-name': 'lab',
      'aws-region': NO_REAL_AWS.AWS_REGION,
      'aws-vpc-id': moto.vpc,
      'aws-api-endpoints': endpoints.join(),
      'default-target-type': 'ip',
      'default-load-balancer-scheme': 'internet-facing',
      'enable-leader-election': false,
      'enable-backend-security-group': false,
      'enable-shield': false,
      'enable-waf': false,
      'enable-wafv2': false,
      'feature-gates':
        'LBCapacityReservation=false,NLBGatewayAPI=false,EnableServiceController=false',
      'targetgroupbinding-requeue-duration': '1s',
      'health-probe-bind-addr': probe,
      'metrics-bind-addr': 0,
      // It binds this on every address, and nothing calls it: the lab's own webhook adds the gates.
      'webhook-bind-port': nextPort(),
      'webhook-cert-dir': plane.loopbackTlsFolder(),
    });
    const controller = new LabProcess(this.name, programs[PROGRAMS[0]] ?? '', args, {
      env: NO_REAL_AWS,
    });
    defer(() => controller.stop());
    await controller.ready(() => answersOk(`http://${probe}/healthz`));
    return { elbv2: follower.api, logTail: () => controller.lastWords() };
  },
};

async function prepare(
  plane: ControlPlane,
  moto: Moto,
  objects: readonly ClusterObject[],
): Promise<void> {
  const present = await plane.call('/apis/apiextensions.k8s.io/v1/customresourcedefinitions');
  const kinds = [...KINDS, ...GATEWAY_API_KINDS].filter(
    ({ kind }) => !present.includes(`"kind":"${kind}"`),
  );
  await plane.define(kinds.map(standInDefinition));
  // moto has no network interfaces for pods, which the controller does not look for on such a node.
  const labels = { 'eks.amazonaws.com/compute-type': 'hybrid' };
  await plane.kube.patch('Node', '', NODE_NAME, { metadata: { labels } });
  // It registers a pod that waits at its gate only if the node is Ready.
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  await plane.kube.patch('Node', '', NODE_NAME, { status }, 'status');
  const params = { apiGroup: ELBV2.group, kind: 'IngressClassParams', name: 'lab' };
  await plane.call(`/apis/${ELBV2.group}/v1beta1/ingressclassparams`, {
    apiVersion: `${ELBV2.group}/v1beta1`,
    kind: params.kind,
    metadata: { name: params.name },
    spec: { certificateArn: [moto.certificate] },
  });
  for (const name of ingressClassesOf(objects.filter(isAlbIngress))) {
    const spec = { controller: 'ingress.k8s.aws/alb', parameters: params };
    await plane.kube.create('IngressClass', { metadata: { name }, spec });
  }
}
