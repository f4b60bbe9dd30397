import { EVERYWHERE, isSameSecret, Unauthenticated } from '@sluice/application';
import type { Principal } from '@sluice/client';
import { createHmac } from 'node:crypto';
import type { DoorOptions } from '../door';
import type { Delivery } from './sender';

/** Whether the sender cannot be known until the whole body has been read. */
export function isSigned(
  type: string,
  { headers }: Omit<Delivery, 'json'>,
  options: DoorOptions,
): boolean {
  return Boolean(options.webhookSecrets[type]) && 'x-hub-signature-256' in headers;
}

/**
 * The sender, by its type's shared secret or by an API token. Registries can each send a secret in
 * just one way, so all of those ways are taken. GitHub alone proves its secret without sending it.
 */
export async function senderOf(
  type: string,
  { headers, query }: Omit<Delivery, 'json'>,
  body: Buffer | undefined,
  { webhookSecrets, signIn }: DoorOptions,
): Promise<Principal> {
  const shared = webhookSecrets[type];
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
    return { name: `${type} (webhook)`, grants: [{ role: 'deploy', namespace: EVERYWHERE }] };
  }
  if (offered.length === 0)
    throw new Unauthenticated(`the delivery has no valid secret or signature for ${type}`);
  return signIn.holderOf(offered[0]);
}
