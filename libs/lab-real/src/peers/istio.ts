import { mergePatch } from '@sluice/lab-world';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath } from '../cluster/binaries';
import { standInDefinition } from '../cluster/crds';
import { flags, LabProcess, makeTempFolder } from '../cluster/processes';
import { answersOk, nextPort, type Peer } from './peer';

const PROGRAMS = ['pilot-discovery', 'envoy'] as const;
const [GROUP, NAMESPACE] = ['networking.istio.io', 'istio-system'];
const LABELS = { istio: 'ingressgateway' };
/** By default a proxy tries twice more, which would hide a drop. */
const MESH = {
  defaultHttpRetryPolicy: { attempts: 0 },
  enableAutoMtls: false,
  enableTracing: false,
};

/** istiod, and an Envoy as its ingress gateway. No agent stands between them: it would probe cloud metadata addresses. */
export const istio: Peer = {
  name: 'Istio',
  serves: ({ kind }) => kind === 'VirtualService',
  find: async () => findOnPath(PROGRAMS) ?? `${PROGRAMS.join(' and ')} are not both on PATH`,
  adapt: (object) =>
    object.kind === 'VirtualService'
      ? mergePatch(object, { spec: { gateways: [`${NAMESPACE}/lab`] } })
      : object,

  async start({ plane, programs, defer }) {
    const [port, xds, status, admin] = [nextPort(), nextPort(), nextPort(), nextPort()];
    await plane.define([
      standInDefinition({ group: GROUP, versions: ['v1', 'v1beta1', 'v1alpha3'], kind: 'Gateway' }),
    ]);
    await plane.kube.create('Namespace', { metadata: { name: NAMESPACE } });
    await plane.call(`/apis/${GROUP}/v1/namespaces/${NAMESPACE}/gateways`, {
      apiVersion: `${GROUP}/v1`,
      kind: 'Gateway',
      metadata: { name: 'lab' },
      spec: {
        selector: LABELS,
        servers: [{ port: { number: port, name: 'http', protocol: 'HTTP' }, hosts: ['*'] }],
      },
    });
    const folder = makeTempFolder('sluice-istio');
    defer(() => folder.remove());
    const meshConfig = join(folder.path, 'mesh.json');
    writeFileSync(meshConfig, JSON.stringify(MESH));

    const args = flags({
      kubeconfig: plane.kubeconfig,
      meshConfig,
      grpcAddr: `127.0.0.1:${xds}`,
      httpAddr: `127.0.0.1:${status}`,
      monitoringAddr: '',
      httpsAddr: '',
      secureGRPCAddr: '',
      ctrlz_port: 0,
    });
    const env = {
      POD_NAMESPACE: NAMESPACE,
      POD_NAME: 'istiod',
      // These two need filters that only Istio's own build of Envoy has.
      PILOT_ENABLE_METADATA_EXCHANGE: 'false',
      PILOT_ENABLE_ALPN_FILTER: 'false',
      PILOT_ENABLE_GATEWAY_API: 'false',
      ENABLE_LEADER_ELECTION: 'false',
      INJECT_ENABLED: 'false',
      INJECTION_WEBHOOK_CONFIG_NAME: '',
      VALIDATION_WEBHOOK_CONFIG_NAME: '',
    };
    const istiod = new LabProcess('istiod', programs[PROGRAMS[0]] ?? '', ['discovery', ...args], {
      env,
      cwd: folder.path,
    });
    defer(() => istiod.stop());
    await istiod.ready(() => answersOk(`http://127.0.0.1:${status}/ready`));
    const config = ['--config-yaml', JSON.stringify(bootstrap(xds, admin))];
    const envoy = new LabProcess(
      'Envoy',
      programs.envoy ?? '',
      [...config, '--concurrency', '1', '--disable-hot-restart'],
      { env: {} },
    );
    defer(() => envoy.stop());
    await envoy.ready(() => answersOk(`http://127.0.0.1:${admin}/ready`));
    return {
      portOf: (listener) => (listener.startsWith('Istio ') ? port : undefined),
      logTail: () => `${istiod.lastWords()}\n${envoy.lastWords()}`,
    };
  },
};

function bootstrap(xds: number, admin: number): object {
  const at = (port_value: number): object => ({
    address: { socket_address: { address: '127.0.0.1', port_value } },
  });
  const fromIstiod = { ads: {}, resource_api_version: 'V3' };
  const options = 'envoy.extensions.upstreams.http.v3.HttpProtocolOptions';
  const http2 = {
    '@type': `type.googleapis.com/${options}`,
    explicit_http_config: { http2_protocol_options: {} },
  };
  return {
    node: {
      id: `router~198.19.0.1~gateway.${NAMESPACE}~${NAMESPACE}.svc.cluster.local`,
      cluster: 'gateway',
      metadata: { NAMESPACE, CLUSTER_ID: 'Kubernetes', LABELS },
    },
    admin: at(admin),
    dynamic_resources: {
      ads_config: {
        api_type: 'DELTA_GRPC',
        transport_api_version: 'V3',
        grpc_services: [{ envoy_grpc: { cluster_name: 'xds' } }],
      },
      cds_config: fromIstiod,
      lds_config: fromIstiod,
    },
    static_resources: {
      clusters: [
        {
          name: 'xds',
          typed_extension_protocol_options: { [options]: http2 },
          load_assignment: {
            cluster_name: 'xds',
            endpoints: [{ lb_endpoints: [{ endpoint: at(xds) }] }],
          },
        },
      ],
    },
  };
}
