import type { Router } from '@sluice/domain';
import { alb } from './alb/alb';
import { gateway } from './gateway/gateway';
import { istio } from './istio/istio';
import { nginx } from './nginx/nginx';
import type { Adapter } from './route';

export const ADAPTERS: readonly Adapter[] = [alb, nginx, istio, gateway];

export const ROUTE_KINDS = [...new Set(ADAPTERS.flatMap(({ watches }) => watches))];

export function adapterOf(router: Router): Adapter {
  const adapter = ADAPTERS.find(({ kind }) => kind === router.kind);
  if (!adapter) throw new Error(`there is no adapter for the ${router.kind} router`);
  return adapter;
}
