import type { Router } from '@sluice/domain';
import type { KindName } from '@sluice/kubernetes';
import { alb } from './alb/alb';
import { gateway } from './gateway/gateway';
import { istio } from './istio/istio';
import { nginx } from './nginx/nginx';
import type { Adapter, Context, Route } from './route';

type Adapters = { readonly [Kind in Router['kind']]: Adapter<Extract<Router, { kind: Kind }>> };

const ADAPTERS: Adapters = { alb, nginx, istio, gateway };

export const ROUTE_KINDS: readonly KindName[] = [
  ...new Set(Object.values(ADAPTERS).flatMap(({ kinds }) => kinds)),
];

export function openRoute(router: Router, context: Context): Promise<Route> {
  const adapter: Adapter<Router> = ADAPTERS[router.kind];
  return adapter.open(router, context);
}
