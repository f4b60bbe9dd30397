// The mutating admission webhook in front of `SyncGuard`. It allows every write, and changes none
// when in doubt: Sluice must never be the reason that a route cannot be edited.
import { type ListedCluster } from '@sluice/application';
import { DEFAULT_CLUSTER, same } from '@sluice/domain';
import { FIELD_MANAGER, type KubeObject } from '@sluice/kubernetes';
import type { SyncGuard } from '@sluice/routers';
import { messageOf } from '@sluice/util';
import Fastify from 'fastify';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import { usableHost } from './listen';
import type { Settings } from './settings';

/** Twice the largest object that etcd takes. */
const MOST_BYTES = 4 * 1024 * 1024;
/** The API server sends all of its reviews over a few connections. Anyone else is not to fill the heap. */
const MOST_CONNECTIONS = 32;
const TIMEOUT_MS = 5000;
const RELOAD_EVERY_MS = 30_000;
/** A person at a terminal means what they write, as in the runbook. */
const UNGUARDED = [FIELD_MANAGER, 'kubectl-edit', 'kubectl-patch', 'kubectl-annotate'];

const object = z.looseObject({
  kind: z.string(),
  metadata: z.looseObject({
    namespace: z.string(),
    name: z.string(),
    annotations: z.record(z.string(), z.string()).optional(),
  }),
});
const review = z.object({
  request: z.object({
    uid: z.string(),
    object,
    oldObject: object,
    options: z.object({ fieldManager: z.string().optional() }).nullish(),
  }),
});

interface GuardedCluster extends ListedCluster {
  readonly guard: SyncGuard;
}

/** Undefined if it is not configured. A review does not say which cluster asks, so each has a path. */
export async function startSyncWebhook(
  settings: Settings,
  clusters: readonly GuardedCluster[],
  logger: Logger,
): Promise<{ url: string; close(): Promise<void> } | undefined> {
  // The folder holds tls.crt and tls.key, as a mounted Secret does.
  const { SLUICE_ADMISSION_TLS: folder, SLUICE_ADMISSION_PORT: port } = settings;
  if (!folder) return undefined;
  const host = await usableHost(settings.SLUICE_HOST);
  const readKeys = (): { cert: Buffer; key: Buffer } => ({
    cert: readFileSync(join(folder, 'tls.crt')),
    key: readFileSync(join(folder, 'tls.key')),
  });
  const app = Fastify({
    https: readKeys(),
    bodyLimit: MOST_BYTES,
    requestTimeout: TIMEOUT_MS,
    connectionTimeout: TIMEOUT_MS,
  });
  app.server.maxConnections = MOST_CONNECTIONS * clusters.length;
  app.post<{ Params: { name?: string } }>('/sync/:name?', async ({ body, params }, reply) => {
    const cluster = clusters.find(({ name }) => name === (params.name ?? DEFAULT_CLUSTER));
    if (!cluster) return reply.code(404).send({ message: 'there is no such cluster' });
    const request = review.safeParse(body).data?.request;
    if (!request)
      return reply.code(400).send({ message: 'expected an AdmissionReview of an update' });
    const changes = await changesTo(request, cluster).catch((error: unknown) => {
      const { kind, metadata } = request.object;
      const cause = messageOf(error);
      logger.warn(
        { cluster: params.name, kind, name: metadata.name, cause },
        'a write was let through unchecked',
      );
    });
    const patch = changes && {
      patchType: 'JSONPatch',
      patch: Buffer.from(JSON.stringify(changes)).toString('base64'),
    };
    const response = { uid: request.uid, allowed: true, ...patch };
    return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response };
  });
  const url = await app.listen({ host, port });
  const reloading = setInterval(() => {
    try {
      app.server.setSecureContext(readKeys());
    } catch (error) {
      logger.warn({ cause: String(error) }, "the webhook's renewed certificate cannot be read");
    }
  }, RELOAD_EVERY_MS);
  logger.info({ webhook: url }, 'guarding routes against syncs');
  return { url, close: () => (clearInterval(reloading), app.close()) };
}

async function changesTo(
  request: z.infer<typeof review>['request'],
  { guard, namespaces }: GuardedCluster,
): Promise<object[] | undefined> {
  const [before, asked] = [request.oldObject, request.object] as unknown as [
    KubeObject,
    KubeObject,
  ];
  if (UNGUARDED.includes(request.options?.fieldManager ?? '')) return undefined;
  if (namespaces && !namespaces.includes(request.oldObject.metadata.namespace)) return undefined;
  const kept: KubeObject & { spec?: unknown } = await guard.keep(before, asked);
  if (same(kept, asked)) return undefined;
  return [
    { op: 'add', path: '/metadata/annotations', value: kept.metadata.annotations },
    { op: 'add', path: '/spec', value: kept.spec },
  ];
}
