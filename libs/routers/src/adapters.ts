import type { Router } from '@sluice/domain';
import type { KindName } from '@sluice/kubernetes';
import { alb } from './alb/alb';
import { Unfit, type Adapter, type Context, type Route } from './route';

const ADAPTERS: { readonly [Kind in Router['kind']]?: Adapter<Extract<Router, { kind: Kind }>> } = {
  alb,
};

export const ROUTE_KINDS: readonly KindName[] = [
  ...new Set(Object.values(ADAPTERS).flatMap(({ kinds }) => kinds)),
];

export async function openRoute(router: Router, context: Context): Promise<Route> {
  const adapter: Adapter<Router> | undefined = ADAPTERS[router.kind];
  if (!adapter) throw new Unfit(`there is no adapter for ${router.kind}`);
  return adapter.open(router, context);
}
