import { expect, it } from 'vitest';
import { behaviourOf } from './containers';

const labels = { app: 'shop' };
const services = [{ spec: { selector: labels, ports: [{ port: 9090 }, { port: 8080 }] } }];
const probe = { readinessProbe: { tcpSocket: { port: 8080 } } };
const http = { ports: [{ containerPort: 8080 }] };
const exporter = {
  ports: [{ name: 'metrics', containerPort: 9090 }],
  readinessProbe: { exec: {} },
};

it.each([
  ["only an exporter's probe", [exporter, http], 'once started'],
  ["only an exporter's probe, and no serving port declared", [exporter, {}], 'once started'],
  ['a probe of a serving port that is not declared', [exporter, probe], 'once listening'],
  ["a sidecar's probe of the serving port", [http, probe], 'once listening'],
])('tells when a pod with %s is Ready', (_, unnamed, ready) => {
  const containers = unnamed.map((each, index) => ({ name: `c${index}`, ...each }));
  expect(behaviourOf({ metadata: { labels }, spec: { containers } }, services).ready).toBe(ready);
});

it('does not take a sidecar for the serving container because Sluice gave it the probe', () => {
  const annotations = { 'sluice/added': JSON.stringify({ readinessProbe: 'log' }) };
  const containers = [
    { name: 'app', readinessProbe: { exec: {} } },
    { name: 'log', ...probe, lifecycle: { preStop: { sleep: { seconds: 30 } } } },
  ];
  const pod = { metadata: { labels, annotations }, spec: { containers } };
  expect(behaviourOf(pod, services)).toMatchObject({ ready: 'once listening', answersSeconds: 0 });
});
