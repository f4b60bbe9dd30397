import { z } from 'zod';
import type { KubeSource } from './api-client-config';
import { Transport } from './api-client-transport';
import { KubeError } from './client';
import { KINDS, type KindName } from './kinds';

const TIMEOUT_MS = 10_000;
const discovery = z.object({ resources: z.array(z.object({ name: z.string() })) });

/** Whether the cluster has the CRD of a kind, which a list does not tell. It needs no permission. Rejects with `KubeError`. */
export async function isServed(source: KubeSource | undefined, kind: KindName): Promise<boolean> {
  const { apiVersion, plural } = KINDS[kind];
  const request = { method: 'GET', path: `/apis/${apiVersion}`, timeoutMs: TIMEOUT_MS } as const;
  try {
    const { data } = discovery.safeParse(await new Transport(source).json(request));
    if (!data) throw new KubeError(0, `the reply for ${apiVersion} is no list of resources`);
    return data.resources.some(({ name }) => name === plural);
  } catch (error) {
    if (error instanceof KubeError && error.status === 404) return false;
    throw error;
  }
}
