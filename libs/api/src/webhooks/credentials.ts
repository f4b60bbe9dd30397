import {
  type Clusters,
  EVERYWHERE,
  isSameSecret,
  type SignIn,
  Unauthenticated,
} from '@sluice/application';
import type { Principal } from '@sluice/client';
import { createHmac } from 'node:crypto';
import { DEFAULT_CLUSTER, inCluster } from '@sluice/domain';
import type { Delivery } from './sender';

/**
 * The sender, by its type's shared secret or by an API token. Registries can each send a secret in
 * just one way, so all of those ways are taken. GitHub alone proves its secret without sending it.
 */
export async function senderOf(
  type: string,
  { headers, query }: Omit<Delivery, 'json'>,
  body: Buffer | undefined,
  shared: string | undefined,
  signIn: SignIn,
  clusters: Clusters,
): Promise<Principal> {
  const { authorization } = headers;
  const offered = [
    query['secret'],
    headers['x-webhook-secret'],
    authorization?.replace(/^Bearer +/i, ''),
    authorization,
  ].filter((each) => typeof each === 'string');
  const signature = headers['x-hub-signature-256'];
  const isProved =
    shared &&
    body &&
    typeof signature === 'string' &&
    isSameSecret(signature, `sha256=${createHmac('sha256', shared).update(body).digest('hex')}`);
  if (
    isProved ||
    (shared && type !== 'ghcr.io' && offered.some((each) => isSameSecret(each, shared)))
  ) {
    const grants = clusters.all
      .filter(({ name, sharedWebhookSecrets }) => name === DEFAULT_CLUSTER || sharedWebhookSecrets)
      .map(({ name }) => ({ role: 'deploy', ...inCluster(name), namespace: EVERYWHERE }) as const);
    return { name: `${type} (webhook)`, grants };
  }
  if (offered.length === 0)
    throw new Unauthenticated(`the delivery has no valid secret or signature for ${type}`);
  return signIn.holderOf(offered[0]);
}
