import {
  between,
  fields,
  INT32_MAX,
  isObject,
  refused,
  text,
  valueAt,
  type JsonObject,
} from '@sluice/manifest-core';
import { ROUTERS, type RouterManifest } from '@sluice/routers/manifest';
import { z } from 'zod';

export const trafficRouting = fields({
  ...(Object.fromEntries(ROUTERS.map((router) => [pathOf(router)[0], router.schema])) as Record<
    never,
    never
  >),
  managedRoutes: z.array(fields({ name: text })),
  maxTrafficWeight: between(1, INT32_MAX),
  smi: refused('the SMI router'),
  appMesh: refused('the App Mesh router'),
  apisix: refused('the APISIX router'),
  ambassador: refused('the Ambassador router'),
  traefik: refused('the Traefik router'),
}).partial();

export type RoutingFields = z.infer<typeof trafficRouting>;

/** Where a router's fields are in `trafficRouting`. */
export function pathOf({ kind, plugin }: RouterManifest): [string, ...string[]] {
  return plugin ? ['plugins', plugin] : [kind];
}

/** The routers that a Rollout uses, each with its own fields. */
export function routersIn(routing: unknown): { router: RouterManifest; fields: JsonObject }[] {
  return ROUTERS.flatMap((router) => {
    const fields = valueAt(routing, pathOf(router));
    return isObject(fields) ? { router, fields } : [];
  });
}
