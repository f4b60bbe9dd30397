import { z } from 'zod';
import { type KubeSource } from './api-client-config';
import { Transport } from './api-client-transport';
import { KubeError } from './client';
import type { Permission, Verb } from './permissions';

const TIMEOUT_MS = 10_000;
const review = z.object({ status: z.object({ allowed: z.boolean() }) });

/** With no namespace, it asks about all. Rejects with `KubeError`. */
export type MayI = (
  verb: Verb,
  permission: Permission,
  namespace?: string,
  name?: string,
) => Promise<boolean>;

/** Asks the API server what these credentials may do. A review is not stored. */
export function connectAccessReview(source: KubeSource | undefined): MayI {
  const transport = new Transport(source);
  return async (verb, { group, resource, subresource }, namespace, name) => {
    const reply = await transport.json({
      method: 'POST',
      path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
      body: {
        apiVersion: 'authorization.k8s.io/v1',
        kind: 'SelfSubjectAccessReview',
        spec: { resourceAttributes: { verb, group, resource, subresource, namespace, name } },
      },
      timeoutMs: TIMEOUT_MS,
    });
    const { data } = review.safeParse(reply);
    if (!data) throw new KubeError(0, 'the reply to an access review is not one');
    return data.status.allowed;
  };
}
