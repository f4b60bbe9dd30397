import { makeTempFolder, startControlPlane } from '@sluice/lab-real';
import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { startSyncWebhook } from '../../server/src/sync-webhook';

const folder = makeTempFolder('sluice-webhook');
const keep = vi.fn(async (before, asked) => ({ ...asked, spec: before.spec }));
let webhook;
let ca;
beforeAll(async () => {
  // For its certificate.
  const plane = await startControlPlane({ kinds: [] });
  const { cert, key } = plane.loopbackTls();
  await plane.stop();
  writeFileSync(join(folder.path, 'tls.crt'), (ca = cert));
  writeFileSync(join(folder.path, 'tls.key'), key);
  const settings = {
    SLUICE_ADMISSION_TLS: folder.path,
    SLUICE_ADMISSION_PORT: 0,
    SLUICE_HOST: '127.0.0.1',
  };
  const clusters = [
    { name: 'default', namespaces: ['shop'], guard: { keep } },
    { name: 'eu', namespaces: ['other'], guard: { keep } },
  ];
  webhook = await startSyncWebhook(settings, clusters, { info() {}, warn() {} });
});
afterAll(async () => {
  await webhook?.close();
  folder.remove();
});

function review(fieldManager, namespace = 'shop', path = '/sync') {
  const object = (weight) => ({
    kind: 'HTTPRoute',
    metadata: { namespace, name: 'shop', annotations: {} },
    spec: { weight },
  });
  const body = {
    request: { uid: '1', oldObject: object(25), object: object(0), options: { fieldManager } },
  };
  return new Promise((resolve, reject) =>
    request(
      webhook.url + path,
      { method: 'POST', ca, headers: { 'content-type': 'application/json' } },
      (reply) => resolve(json(reply)),
    )
      .on('error', reject)
      .end(JSON.stringify(body)),
  ).then(({ response }) => response);
}

it("patches a sync, and not a person's edit or another namespace's", async () => {
  const { allowed, patch } = await review('argocd-controller');
  expect([allowed, JSON.parse(atob(patch)).at(-1)]).toEqual([
    true,
    { op: 'add', path: '/spec', value: { weight: 25 } },
  ]);
  expect(await review('kubectl-edit')).toEqual({ uid: '1', allowed: true });
  expect(await review('argocd-controller', 'other')).toEqual({ uid: '1', allowed: true });
});

it('guards each cluster at a path of its own', async () => {
  expect(await review('argocd-controller', 'other', '/sync/eu')).toHaveProperty('patch');
  expect(await review('argocd-controller', 'shop', '/sync/eu')).not.toHaveProperty('patch');
  expect(await review('argocd-controller', 'shop', '/sync/us')).toBeUndefined();
});

it('lets a write through when it cannot read the cluster', async () => {
  keep.mockRejectedValueOnce(new Error('the API server did not answer'));
  expect(await review('argocd-controller')).toEqual({ uid: '1', allowed: true });
});
