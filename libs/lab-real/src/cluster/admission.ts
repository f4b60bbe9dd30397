import type { Pod } from '@sluice/kubernetes';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from './control-plane';
import { closeServer, listenOnLoopback } from './processes';

/** What becomes of a new pod in a namespace. */
type Admit = (namespace: string, pod: Pod) => Pod;

interface Review {
  readonly apiVersion: string;
  readonly kind: string;
  readonly request: { readonly uid: string; readonly namespace: string; readonly object: Pod };
}

export const WEBHOOKS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
const PROBE = '/api/v1/namespaces/default/pods?dryRun=All';
const PROBES = 600;

/**
 * A mutating webhook for new pods, which is how the load balancer controller injects its readiness
 * gates. Resolves once the API server calls it, to the function that stops it.
 */
export async function serveAdmission(
  plane: ControlPlane,
  admit: Admit,
): Promise<() => Promise<void>> {
  const { cert, key } = plane.loopbackTls();
  let called = false;
  const server = createServer({ cert, key }, (request, response) => {
    called = true;
    review(request, admit).then(
      (reply) => response.setHeader('content-type', 'application/json').end(JSON.stringify(reply)),
      () => response.writeHead(400).end(),
    );
  });
  server.keepAliveTimeout = 0;
  const url = `https://127.0.0.1:${await listenOnLoopback(server)}`;
  try {
    await plane.call(WEBHOOKS, configuration(url, cert));
    const spec = { containers: [{ name: 'probe', image: 'probe' }] };
    for (let probe = 0; !called; probe++) {
      if (probe === PROBES) throw new Error('the API server does not call the admission webhook');
      await plane.call(PROBE, { metadata: { name: 'probe' }, spec });
      await sleep(50);
    }
  } catch (error) {
    await closeServer(server);
    throw error;
  }
  return () => closeServer(server);
}

async function review(message: IncomingMessage, admit: Admit): Promise<object> {
  const { apiVersion, kind, request } = (await json(message)) as Review;
  const { spec } = admit(request.namespace, request.object);
  const patch = Buffer.from(
    JSON.stringify([{ op: 'replace', path: '/spec', value: spec }]),
  ).toString('base64');
  const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
  return { apiVersion, kind, response };
}

function configuration(url: string, cert: string): object {
  const webhook = {
    name: 'pods.lab.example',
    clientConfig: { url, caBundle: btoa(cert) },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
  };
  return { metadata: { name: 'lab' }, webhooks: [webhook] };
}
