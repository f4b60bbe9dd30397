import { z } from 'zod';

/** A Service in `backends`, or an ApisixUpstream in `upstreams`. A rule divides its requests among both. */
const entry = z.looseObject({
  serviceName: z.string().optional(),
  weight: z.int().min(0).optional(),
});

const rule = z.looseObject({
  name: z.string(),
  priority: z.int().optional(),
  match: z
    .looseObject({
      hosts: z.array(z.string()).optional(),
      paths: z.array(z.string()).optional(),
      exprs: z.array(z.unknown()).optional(),
    })
    .optional(),
  backends: z.array(entry).optional(),
  upstreams: z.array(entry).optional(),
});

export const apisixRoute = z.object({ spec: z.looseObject({ http: z.array(rule).default([]) }) });

export type Entry = z.infer<typeof entry>;
export type Rule = z.infer<typeof rule>;
export type ApisixRoute = z.infer<typeof apisixRoute>;
