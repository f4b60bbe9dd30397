// The objects around a trial's Rollout.
import type { ClusterObject } from '@sluice/lab-rehearsal';
import { ALB_GATEWAY_CONTROLLER } from '@sluice/lab-world';
import type { RouterKind, Site } from './trial';

export const LABELS = { app: 'shop' };
const SERVICES = ['shop', 'shop-stable', 'shop-canary', 'shop-ping', 'shop-pong', 'shop-extra'];
const NGINX = 'nginx.ingress.kubernetes.io';

export function role(name: string): { labels: Record<string, string> } {
  return { labels: { role: name } };
}

export function hasRoles({ roleSelectors, unnamed }: Site): boolean {
  return roleSelectors === true || unnamed?.selects === 'stable';
}

/** `name` is that of a Service or a subset. */
function selectorOf({ roleSelectors, unnamed }: Site, name: string): Record<string, string> {
  const own =
    name === 'shop-extra' ? unnamed?.selects : roleSelectors && /stable|canary/.exec(name)?.[0];
  return { ...LABELS, ...(own && role(own).labels) };
}

export function objectsOf(site: Site): ClusterObject[] {
  const { strategy, routers = [], stableIngress, canaryIngress, disruptionBudget } = site;
  const routes = [
    ...routers.flatMap((router) => ROUTES[router](site)),
    ...(stableIngress ? [ingress(site, stableIngress, 'stable', byName('shop-stable'))] : []),
    ...(canaryIngress ? [ingress(site, canaryIngress, 'canary', byName('shop-canary'))] : []),
    ...(strategy === 'basic' && !stableIngress
      ? [ingress(site, 'alb', 'all', direct('shop'))]
      : []),
    ...(site.unnamed
      ? [ingress(site, site.unnamed.ingress ?? 'alb', 'extra', direct('shop-extra'))]
      : []),
  ];
  const needed = (name: string): boolean =>
    /stable|canary/.test(name) || JSON.stringify(routes).includes(`"${name}"`);
  const budget = { selector: { matchLabels: LABELS }, maxUnavailable: 1 };
  return [
    ...SERVICES.filter((name) => needed(name) || site.pingPong).map((name) => service(site, name)),
    ...routes,
    ...(disruptionBudget ? [object('PodDisruptionBudget', 'budget', budget)] : []),
  ];
}

export function albIngresses({ secondIngress }: Site): string[] {
  return secondIngress ? ['alb', 'alb-inner'] : ['alb'];
}

const ROUTES: Record<RouterKind, (site: Site) => ClusterObject[]> = {
  alb: (site) =>
    albIngresses(site).map((name) =>
      ingress(site, 'alb', name, { name: 'root', port: { name: 'use-annotation' } }),
    ),
  nginx: (site) => [ingress(site, 'nginx', 'nginx', direct('shop-stable'))],
  istio: (site) => [virtualService(lanes(site).map((host) => ({ host })))],
  'istio-subsets': (site) => [
    virtualService(['stable', 'canary'].map((subset) => ({ host: 'shop', subset }))),
    object('DestinationRule', 'subsets', {
      host: 'shop',
      subsets: ['stable', 'canary'].map((name) => ({ name, labels: selectorOf(site, name) })),
    }),
  ],
  gateway: (site) => gateway(site, 'gateway.example/proxy'),
  'gateway-alb': (site) => gateway(site, ALB_GATEWAY_CONTROLLER),
};

function object(
  kind: ClusterObject['kind'],
  name: string,
  spec: object,
  annotations?: object,
): ClusterObject {
  const metadata = { name, annotations };
  return { kind, metadata, spec };
}

function lanes({ pingPong }: Site): string[] {
  return pingPong ? ['shop-pong', 'shop-ping'] : ['shop-stable', 'shop-canary'];
}

function direct(name: string): object {
  return { name, port: { number: 80 } };
}

/** nginx makes an upstream of its own for it, which the canary's weight does not touch. */
function byName(name: string): object {
  return { name, port: { name: 'http' } };
}

function service(site: Site, name: string): ClusterObject {
  const type = site.instanceTargets ? 'NodePort' : 'ClusterIP';
  return object('Service', name, {
    type,
    selector: selectorOf(site, name),
    ports: [{ name: 'http', port: 80, targetPort: 8080 }],
  });
}

function ingress(site: Site, kind: 'alb' | 'nginx', name: string, backend: object): ClusterObject {
  const alb = {
    'alb.ingress.kubernetes.io/target-type': site.instanceTargets ? 'instance' : 'ip',
    'alb.ingress.kubernetes.io/listen-ports': '[{"HTTP": 80}, {"HTTPS": 443}]',
  };
  const affinity = {
    [`${NGINX}/affinity`]: 'cookie',
    [`${NGINX}/session-cookie-max-age`]: String(site.stickySeconds),
  };
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service: backend } }];
  const spec = { ingressClassName: kind, rules: [{ host: `${name}.example`, http: { paths } }] };
  return object('Ingress', name, spec, kind === 'alb' ? alb : site.stickySeconds ? affinity : {});
}

function virtualService(destinations: readonly object[]): ClusterObject {
  const route = destinations.map((destination, index) => ({
    destination,
    weight: index ? 0 : 100,
  }));
  return object('VirtualService', 'mesh', {
    hosts: ['mesh.example'],
    http: [{ name: 'primary', route }],
  });
}

function gateway(site: Site, controllerName: string): ClusterObject[] {
  const backendRefs = lanes(site).map((name, index) => ({
    name,
    port: 80,
    weight: index ? 0 : 100,
  }));
  return [
    object('GatewayClass', 'edge', { controllerName }),
    object('Gateway', 'edge', {
      gatewayClassName: 'edge',
      listeners: [{ name: 'http', protocol: 'HTTP', port: 80 }],
    }),
    object('HTTPRoute', 'edge', {
      parentRefs: [{ name: 'edge' }],
      hostnames: ['edge.example'],
      rules: [{ backendRefs }],
    }),
  ];
}
