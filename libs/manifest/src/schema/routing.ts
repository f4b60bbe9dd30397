import { z } from 'zod';
import {
  annotations,
  between,
  dnsLabel,
  dnsName,
  fields,
  INT32_MAX,
  orBlank,
  port,
  refused,
  text,
} from './common';

export const GATEWAY_PLUGIN = 'argoproj-labs/gatewayAPI';

const name = dnsName();

const alb = fields({
  ingress: orBlank(name),
  ingresses: z.array(name).optional(),
  servicePort: port,
  rootService: orBlank(dnsLabel),
  annotationPrefix: orBlank(name),
  stickinessConfig: fields({ enabled: z.boolean(), durationSeconds: between(0, 604_800) })
    .partial()
    .refine(({ enabled, durationSeconds }) => !enabled || Boolean(durationSeconds), {
      path: ['durationSeconds'],
      error: 'must be from 1 to 604800 when stickiness is enabled',
    })
    .optional(),
});

const nginx = fields({
  stableIngress: orBlank(name),
  stableIngresses: z.array(name),
  annotationPrefix: orBlank(name),
  additionalIngressAnnotations: annotations,
  canaryIngressAnnotations: annotations,
}).partial();

const virtualService = fields({
  name,
  routes: z.array(text).optional(),
  tlsRoutes: z.array(fields({ port, sniHosts: z.array(text) }).partial()).optional(),
  tcpRoutes: z.array(fields({ port }).partial()).optional(),
});

const istio = fields({
  virtualService,
  virtualServices: z.array(virtualService),
  destinationRule: fields({
    name,
    canarySubsetName: dnsLabel,
    stableSubsetName: dnsLabel,
    additionalSubsetNames: refused('additional Istio subsets'),
  }),
}).partial();

const otherRouteKinds = ['grpc', 'tcp', 'tls'].flatMap((kind) =>
  ['Route', 'Routes', 'RouteSelector'].map(
    (suffix) => [kind + suffix, refused(`Gateway API ${kind.toUpperCase()}Routes`)] as const,
  ),
);
const IN_PROGRESS_LABEL = "the Gateway API plugin's in-progress label";

const gateway = fields({
  namespace: orBlank(dnsLabel),
  httpRoute: orBlank(name),
  httpRoutes: z.array(fields({ name, useHeaderRoutes: z.boolean().optional() })),
  httpRouteSelector: refused('Gateway API route selectors'),
  configMap: refused("the Gateway API plugin's ConfigMap"),
  disableInProgressLabel: z.literal(true, `Sluice does not implement ${IN_PROGRESS_LABEL}`),
  inProgressLabelKey: refused(IN_PROGRESS_LABEL),
  inProgressLabelValue: refused(IN_PROGRESS_LABEL),
  ...(Object.fromEntries(otherRouteKinds) as Record<never, never>),
}).partial();

const plugins = z.record(
  z.string().refine((plugin) => plugin === GATEWAY_PLUGIN, {
    error: `Sluice does not implement router plugins other than ${GATEWAY_PLUGIN}`,
  }),
  gateway,
);

export const trafficRouting = fields({
  alb,
  nginx,
  istio,
  plugins,
  managedRoutes: z.array(fields({ name: text })),
  maxTrafficWeight: between(1, INT32_MAX),
  smi: refused('the SMI router'),
  appMesh: refused('the App Mesh router'),
  apisix: refused('the APISIX router'),
  ambassador: refused('the Ambassador router'),
  traefik: refused('the Traefik router'),
}).partial();

export type RoutingFields = z.infer<typeof trafficRouting>;
