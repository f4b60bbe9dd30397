import type { ClusterObject, Scenario } from '@sluice/lab-rehearsal';

const labels = { app: 'shop' };

const service = (name: string): ClusterObject => ({
  kind: 'Service',
  metadata: { name },
  spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
});

const backend = { service: { name: 'shop-root', port: { name: 'use-annotation' } } };

const ingress: ClusterObject & { readonly metadata: { readonly annotations: object } } = {
  kind: 'Ingress',
  metadata: {
    name: 'shop',
    annotations: {
      'alb.ingress.kubernetes.io/target-type': 'ip',
      'alb.ingress.kubernetes.io/listen-ports': '[{"HTTP": 80}, {"HTTPS": 443}]',
    },
  },
  spec: {
    ingressClassName: 'alb',
    rules: [
      { host: 'shop.example', http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } },
    ],
  },
};

/** Like most that people write, it has no `preStop` hook. */
const container = {
  name: 'shop',
  image: 'registry.example/shop:v1',
  ports: [{ containerPort: 8080 }],
  readinessProbe: { httpGet: { path: '/', port: 8080 } },
};

const canary = {
  pingPong: { pingService: 'shop-ping', pongService: 'shop-pong' },
  scaleDownDelaySeconds: 2,
  abortScaleDownDelaySeconds: 2,
  trafficRouting: { alb: { ingress: 'shop', rootService: 'shop-root', servicePort: 80 } },
  steps: [{ setWeight: 25 }, { pause: {} }],
};

const rollout = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Rollout',
  metadata: { name: 'shop', annotations: { 'sluice/settle': '2s' } },
  spec: {
    replicas: 4,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [container] } },
    strategy: { canary },
  },
};

/** Four pods behind an ALB with two listeners. It is code, so that the bundle needs no other file. */
export const SHOP: Scenario = {
  name: 'demo',
  rollout: rollout as Scenario['rollout'],
  objects: [...['shop-ping', 'shop-pong', 'shop-root'].map(service), ingress],
  world: { ruleLag: 1500 },
  script: [],
};
