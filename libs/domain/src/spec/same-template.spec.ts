import { expect, it } from 'vitest';
import { sameTemplate } from './same-template';

const pod = (container, spec = {}) => ({
  metadata: { labels: { app: 'shop' } },
  spec: { containers: [{ name: 'shop', image: 'shop:v1', ...container }], ...spec },
});
const spread = (term) => ({
  affinity: { podAffinity: { required: [{ topologyKey: 'zone', ...term }] } },
});

it.each([
  [pod({}), pod({ imagePullPolicy: 'IfNotPresent', resources: {} }, { dnsPolicy: 'ClusterFirst' })],
  [pod({ image: 'host:5000/shop' }), pod({ image: 'host:5000/shop', imagePullPolicy: 'Always' })],
  [pod({}, { serviceAccountName: 'a' }), pod({}, { serviceAccountName: 'a', serviceAccount: 'a' })],
  [
    pod({ resources: { limits: { cpu: 0.3, memory: '1024Mi' } } }),
    pod({ resources: { limits: { cpu: '300m', memory: '1Gi' } } }),
  ],
])("the API server's spelling makes no new revision (%#)", (declared, stored) => {
  expect(sameTemplate(declared, stored)).toBe(true);
});

it.each([
  [pod({}), pod({ imagePullPolicy: 'Always' })],
  [pod({ env: [{ name: 'A', value: '1' }] }), pod({})],
  [pod({ args: [''] }), pod({ args: [] })],
  [pod({}, { nodeSelector: { protocol: 'TCP' } }), pod({})],
  [
    pod({ resources: { limits: { memory: '1G' } } }),
    pod({ resources: { limits: { memory: '1Gi' } } }),
  ],
  [pod({}, spread({ namespaceSelector: {} })), pod({}, spread({}))],
])('any other difference does (%#)', (left, right) => {
  expect(sameTemplate(left, right)).toBe(false);
});
