// The entry point `@sluice/routers/manifest`, which loads no adapter.
import { albManifest } from './alb/manifest';
import { gatewayManifest } from './gateway/manifest';
import { istioManifest } from './istio/manifest';
import { nginxManifest } from './nginx/manifest';
import type { RouterManifest } from './router-manifest';

export type * from './router-manifest';

/** Findings and stored routers come in this order, so a new router goes last. */
export const ROUTERS: readonly RouterManifest[] = [
  albManifest,
  nginxManifest,
  istioManifest,
  gatewayManifest,
];
