import type { Ingress } from '@sluice/kubernetes';
import type { ClusterObject } from '@sluice/lab-rehearsal';
import { isForAlb } from '@sluice/lab-world';
import { findOnPath } from '../cluster/binaries';
import { flags, LabProcess } from '../cluster/processes';
import { answersOk, ingressClassesOf, nextPort, type Peer } from './peer';

const PROGRAM = 'nginx-ingress-controller';
const OWN = { namespace: 'ingress-nginx', name: 'controller' };
/** By default nginx tries another pod, which would hide a drop. */
const SETTINGS = {
  'proxy-next-upstream': 'off',
  'worker-processes': '1',
  'disable-access-log': 'true',
  'ssl-redirect': 'false',
};

const serves = (object: ClusterObject): boolean =>
  object.kind === 'Ingress' && !isForAlb(object as unknown as Ingress);

/** ingress-nginx, for every Ingress that is not for an ALB. */
export const ingressNginx: Peer = {
  name: 'ingress-nginx',
  serves,
  find: async () => findOnPath([PROGRAM]) ?? `${PROGRAM} is not on PATH`,

  async start({ plane: { kube, kubeconfig }, objects, programs, defer }) {
    await kube.create('Namespace', { metadata: { name: OWN.namespace } });
    // It looks its own pod up.
    await kube.create('Pod', {
      metadata: OWN,
      spec: { containers: [{ name: OWN.name, image: OWN.name }] },
    });
    await kube.create('ConfigMap', { metadata: OWN, data: SETTINGS });
    for (const name of ingressClassesOf(objects.filter(serves)))
      await kube.create('IngressClass', {
        metadata: { name },
        spec: { controller: 'k8s.io/ingress-nginx' },
      });
    const [port, health] = [nextPort(), nextPort()];
    const args = flags({
      kubeconfig,
      configmap: `${OWN.namespace}/${OWN.name}`,
      'http-port': port,
      'https-port': nextPort(),
      'healthz-host': '127.0.0.1',
      'healthz-port': health,
      'watch-ingress-without-class': true,
      // By default it takes in a change every 3.3 s, which is more than a scenario's settle time.
      // At more than one a second it loses changes, because its Lua dates them in whole seconds.
      'sync-rate-limit': 0.8,
      // Argo CD calls an Ingress with no address Progressing.
      'publish-status-address': '127.0.0.1',
      'status-update-interval': 5,
      profiling: false,
    });
    const env = { POD_NAMESPACE: OWN.namespace, POD_NAME: OWN.name };
    const controller = new LabProcess(this.name, programs[PROGRAM] ?? '', args, { env });
    defer(() => controller.stop());
    await controller.ready(() => answersOk(`http://127.0.0.1:${health}/healthz`));
    return {
      portOf: (listener) => (listener === 'nginx' ? port : undefined),
      logTail: () => controller.lastWords(),
    };
  },
};
