import type { World } from '@sluice/lab-world';
import { readFileSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { parse } from 'yaml';
import { WEBHOOKS } from './admission';
import type { ControlPlane } from './control-plane';
import { listenOnLoopback } from './processes';
import { packageFile } from './sluice-server';

export interface SyncWebhook {
  /** For SLUICE_ADMISSION_TLS. */
  readonly folder: string;
  close(): void;
}

/**
 * Registers Sluice's admission webhook for a world, as the chart does. In place of a Service, a
 * loopback port leads to whichever process is serving.
 */
export async function registerSyncWebhook(
  plane: ControlPlane,
  world: World,
  servingPort: () => number | undefined,
  { path, cert } = { path: '/sync', cert: plane.loopbackTls().cert },
): Promise<SyncWebhook> {
  const sockets = new Set<Socket>();
  const service = createServer((socket) => {
    const port = world.settings.admissionWebhook && servingPort();
    if (!port) return void socket.destroy();
    const upstream = connect(port, '127.0.0.1');
    for (const [one, other] of [
      [socket, upstream],
      [upstream, socket],
    ] as const) {
      sockets.add(one);
      one
        .on('error', () => undefined)
        .on('close', () => other.destroy())
        .pipe(other);
    }
  });
  const url = `https://127.0.0.1:${await listenOnLoopback(service)}${path}`;
  const webhook = {
    ...(parse(
      readFileSync(packageFile('deploy/helm/sluice/files/admission.yaml'), 'utf8'),
    ) as object),
    name: 'lab.sync.sluice',
    failurePolicy: 'Ignore',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: { url, caBundle: btoa(cert) },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': world.namespace } },
  };
  await plane.call(WEBHOOKS, { metadata: { name: world.namespace }, webhooks: [webhook] });
  return {
    folder: plane.loopbackTlsFolder(),
    close() {
      service.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
