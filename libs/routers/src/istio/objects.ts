import { z } from 'zod';

const entry = z.looseObject({
  destination: z.looseObject({ host: z.string(), subset: z.string().optional() }),
  weight: z.int().min(0).optional(),
});

const match = z.looseObject({
  headers: z.looseObject({}).optional(),
  port: z.number().optional(),
  sniHosts: z.array(z.string()).optional(),
});

/** An HTTP, a TLS or a TCP route. */
const rule = z.looseObject({
  name: z.string().optional(),
  match: z.array(match).optional(),
  route: z.array(entry).optional(),
});

const rules = z.array(rule).optional();

export const virtualService = z.object({
  spec: z.looseObject({ http: rules, tls: rules, tcp: rules }),
});

const subset = z.looseObject({
  name: z.string(),
  labels: z.record(z.string(), z.string()).optional(),
});

export const destinationRule = z.object({
  spec: z.looseObject({ host: z.string(), subsets: z.array(subset).default([]) }),
});

export type Entry = z.infer<typeof entry>;
export type Rule = z.infer<typeof rule>;
export type VirtualService = z.infer<typeof virtualService>;

/** The Service that a host names in `namespace`, or else the host itself. */
export function serviceAt(host: string, namespace: string): string {
  const [name = host, where = namespace, svc = 'svc'] = host.split('.');
  return where === namespace && svc === 'svc' ? name : host;
}
