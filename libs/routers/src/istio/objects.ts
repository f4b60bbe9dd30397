import { z } from 'zod';

const destination = z.looseObject({ host: z.string(), subset: z.string().optional() });

const entry = z.looseObject({ destination, weight: z.int().min(0).optional() });

const stringMatch = z.looseObject({
  exact: z.string().optional(),
  prefix: z.string().optional(),
  regex: z.string().optional(),
});

const match = z.looseObject({
  uri: stringMatch.optional(),
  method: stringMatch.optional(),
  headers: z.record(z.string(), stringMatch.nullable()).optional(),
  port: z.number().optional(),
  sniHosts: z.array(z.string()).optional(),
});

/** An HTTP, a TLS or a TCP route. */
const rule = z.looseObject({
  name: z.string().optional(),
  match: z.array(match).optional(),
  route: z.array(entry).optional(),
  rewrite: z.looseObject({ uri: z.string().optional() }).optional(),
  mirror: destination.optional(),
  mirrorPercent: z.number().nullish(),
  mirrorPercentage: z.looseObject({}).optional(),
  mirrors: z.array(z.looseObject({ destination })).optional(),
});

const rules = z.array(rule).optional();

export const virtualService = z.object({
  spec: z.looseObject({
    hosts: z.array(z.string()).optional(),
    gateways: z.array(z.string()).optional(),
    http: rules,
    tls: rules,
    tcp: rules,
  }),
});

const subset = z.looseObject({
  name: z.string(),
  labels: z.record(z.string(), z.string()).optional(),
});

export const destinationRule = z.object({
  spec: z.looseObject({ host: z.string(), subsets: z.array(subset).default([]) }),
});

export type DestinationRule = z.infer<typeof destinationRule>;
export type Entry = z.infer<typeof entry>;
export type Match = z.infer<typeof match>;
export type Rule = z.infer<typeof rule>;
export type VirtualService = z.infer<typeof virtualService>;

/** The Service that a host names in `namespace`, or else a name with a dot. A short one is in `from`. */
export function serviceAt(host: string, namespace: string, from = namespace): string {
  const [name = host, where = from, svc = 'svc'] = host.split('.');
  if (where === namespace && svc === 'svc') return name;
  return host === name ? `${name}.${from}` : host;
}
