import { describe, expect, it } from 'vitest';
import { specOf } from '../testing/specs';
import { podDefaultsFor, preStopSeconds, servingPort } from './pod-defaults';

const podOf = (...containers: object[]) => ({
  metadata: {},
  spec: { containers: containers.map((each, i) => ({ name: `c${i}`, image: 'x', ...each })) },
});
const http = { ports: [{ name: 'http', containerPort: 8080 }] };
const both = { ports: [...http.ports, { name: 'metrics', containerPort: 9090 }] };
const settings = { ...specOf().settings, settleMs: 2500 };

describe('the serving port', () => {
  it.each([
    ['a named target port', http, [{ port: 80, targetPort: 'http' }], 8080],
    ['one that no container declares', {}, [{ port: 5000 }], 5000],
    ['the declared one of two', http, [{ port: 80 }, { port: 81, targetPort: 8080 }], 8080],
    ['not one for metrics', {}, [{ port: 80 }, { name: 'http-metrics', port: 9090 }], 80],
    [
      'not one whose target is for metrics',
      both,
      [{ port: 8080 }, { port: 1, targetPort: 'metrics' }],
      8080,
    ],
    ['not one that the container names so', both, [{ port: 8080 }, { port: 9090 }], 8080],
    ['not one for UDP', {}, [{ port: 53, protocol: 'UDP' }], undefined],
    ['neither of two alike', {}, [{ port: 80 }, { port: 443 }], undefined],
    ['not one that no Service uses', http, [], undefined],
  ])('is %s', (_, container, ports, expected) => {
    expect(servingPort(podOf(container), ports)).toBe(expected);
  });
});

describe('what a template is given', () => {
  const ports = [{ port: 8080 }];

  it('is a sleep for the settle time, and a probe in the container that serves', () => {
    expect(podDefaultsFor(podOf({}, http), ports, settings)).toEqual({
      sleepSeconds: 3,
      probe: { container: 'c1', port: 8080 },
    });
  });

  const exec = { readinessProbe: { exec: {} } };
  it.each([
    ["beside a sidecar's", [exec, {}], 'c1'],
    ['in the container with no other port', [{ ports: [{ containerPort: 1 }] }, {}], 'c1'],
    [
      'unless a sidecar probes the port',
      [http, { startupProbe: { grpc: { port: 8080 } } }],
      undefined,
    ],
    ['unless the declaring container has one', [{ ...http, ...exec }, {}], undefined],
    ['unless every container has one', [exec, exec], undefined],
  ])('is a probe %s', (_, containers, expected) => {
    expect(podDefaultsFor(podOf(...containers), ports, settings).probe?.container).toBe(expected);
  });

  it('is nothing that it has, and nothing at all if that is turned off', () => {
    const whole = { ...http, startupProbe: {}, lifecycle: { preStop: { httpGet: {} } } };
    expect(podDefaultsFor(podOf(whole), ports, settings)).toEqual({});
    expect(podDefaultsFor(podOf(http), ports, { ...settings, podDefaults: false })).toEqual({});
  });
});

it.each([
  [{ sleep: { seconds: 7 } }, 7],
  [{ exec: { command: ['sh', '-c', 'sleep 1m && sleep 5; nginx -s quit'] } }, 65],
  [{ httpGet: { path: '/stop' } }, 0],
])('the hook %j sleeps for %i s', (preStop, seconds) => {
  expect(preStopSeconds({ name: 'c', image: 'x', lifecycle: { preStop } })).toBe(seconds);
});
