import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import type { TargetGroupBinding } from '@sluice/kubernetes';
import { describe, expect, it, vi } from 'vitest';
import { Elbv2Error, type Elbv2Client } from './client';
import { Elbv2Reader } from './reader';
import { readRules, type Expectation } from './rules';
import { readTargets } from './targets';

const forward = (weights: Record<string, number>, more: aws.Rule = {}): aws.Rule => ({
  RuleArn: 'rule',
  Actions: [
    { Type: 'authenticate-oidc' },
    {
      Type: 'forward',
      ForwardConfig: {
        TargetGroups: Object.entries(weights).map(([TargetGroupArn, Weight]) => ({
          TargetGroupArn,
          Weight,
        })),
      },
    },
  ],
  ...more,
});

/** One load balancer, which gives out a rule a page. */
function clientOf(
  listeners: Record<number, aws.Rule[]>,
  health: aws.TargetHealthDescription[] = [],
) {
  return {
    describeTargetGroups: vi.fn(
      async ({ TargetGroupArns = [] }: aws.DescribeTargetGroupsInput) => ({
        TargetGroups: TargetGroupArns.map((TargetGroupArn) => ({
          TargetGroupArn,
          LoadBalancerArns: ['alb'],
        })),
      }),
    ),
    describeListeners: async () => ({
      Listeners: Object.keys(listeners).map((port) => ({ ListenerArn: port, Port: Number(port) })),
    }),
    describeRules: vi.fn(async ({ ListenerArn, Marker = '0' }) => {
      if (!listeners[ListenerArn]) throw new Elbv2Error('ListenerNotFound', 'gone');
      const [rules, index] = [listeners[Number(ListenerArn)]!, Number(Marker)];
      return {
        Rules: rules.slice(index, index + 1),
        NextMarker: rules[index + 1] && String(index + 1),
      };
    }),
    describeTargetHealth: async () => ({ TargetHealthDescriptions: health }),
  } satisfies Elbv2Client;
}

const ZERO: Expectation = {
  split: { weights: { a: 100, b: 0 }, mark: 0 },
  since: 0,
  groups: { a: ['a'], b: ['b'] },
  routes: 1,
  reached: [],
};

/** Workers that share a board and a clock. A sleep takes just its time. */
function fleetOf(client) {
  const [clock, notes] = [{ now: 100_000 }, new Map()];
  const cache = {
    look: async (key) => ({ version: 0, ...notes.get(key), now: clock.now }),
    post: async (key, { version }, value) => !!notes.set(key, { value, version: version + 1 }),
  };
  const sleep = async (ms) => void (clock.now += ms);
  const reader = (asker = {}) =>
    new Elbv2Reader({ client, cache, sleep }, { stream: 'n/a', urgent: false, ...asker });
  return { clock, reader };
}

const read = (listeners: Record<number, aws.Rule[]>, expected: Partial<Expectation> = {}) =>
  readRules(fleetOf(clientOf(listeners)).reader(), { ...ZERO, ...expected });

describe('rules', () => {
  const zero = forward({ a: 100, b: 0 });
  const Conditions = [{ HttpHeaderConfig: { HttpHeaderName: 'X-Canary', Values: ['on'] } }];
  const header = forward({ a: 0, b: 100 }, { Conditions });

  it('are applied once every listener shows the split, and say where they were seen', async () => {
    const rules = [80, 443].map((listener) => ({
      arn: 'rule',
      listener,
      weights: { a: 100, b: 0 },
    }));
    expect(await read({ 80: [forward({ other: 1 }), zero], 443: [zero] })).toEqual({
      applied: true,
      evidence: [{ kind: 'elbv2-rules', rules }],
    });
  });

  it('are not while one listener lags, on any page', async () => {
    expect(await read({ 80: [zero], 443: [zero, forward({ a: 75, b: 25 })] })).toEqual({
      applied: false,
      where: 'listener 443',
      shows: { a: 75, b: 25 },
    });
  });

  it('do not take an old 0 for the new one', async () => {
    const split = { ...ZERO.split, mark: 1 };
    expect((await read({ 80: [zero] }, { split })).applied).toBe(false);
    expect((await read({ 80: [forward({ a: 101, b: 0 })] }, { split })).applied).toBe(true);
  });

  it('are not confirmed by their absence, or by one Ingress of two', async () => {
    expect((await read({ 80: [] })).applied).toBe(false);
    expect((await read({ 80: [zero], 443: [zero] }, { routes: 2 })).applied).toBe(false);
  });

  it('include a header route for as long as it is there', async () => {
    const routes = [
      { name: 'try', matches: [{ header: 'x-canary', type: 'exact', value: 'on' }] },
    ] as const;
    const split = { ...ZERO.split, headers: { lane: 'b', routes } } as const;
    const expected = { split, headerTests: [{ name: 'X-Canary', value: 'on' }] };
    expect((await read({ 80: [header, zero] }, expected)).applied).toBe(true);
    expect(await read({ 80: [header, zero], 443: [zero] }, expected)).toMatchObject({
      where: 'listener 443',
    });
    const moved = { ...zero, Priority: '2' };
    expect(await read({ 80: [zero], 443: [moved] }, expected)).toMatchObject({
      lacksHeaderRule: true,
    });
    expect((await read({ 80: [header, zero] })).applied).toBe(false);
  });

  it('leave out a rule for one lane only if another route accounts for it', async () => {
    const listeners = { 80: [forward({ b: 1 }), zero] };
    expect((await read(listeners)).applied).toBe(false);
    expect((await read(listeners, { reached: ['b'] })).applied).toBe(true);
  });
});

describe('rules that another rollout has read', () => {
  const [zero, quarter] = [forward({ a: 100, b: 0 }), forward({ a: 75, b: 25 })];

  async function afterOneReading(listeners) {
    const client = clientOf(listeners);
    const { clock, reader } = fleetOf(client);
    await readRules(reader(), ZERO);
    clock.now += 2000;
    const applied = async (since = 0) => (await readRules(reader(), { ...ZERO, since })).applied;
    return { client, clock, reader, applied };
  }

  it('cost no call', async () => {
    const { client, applied } = await afterOneReading({ 80: [zero] });
    expect(await applied()).toBe(true);
    expect(client.describeTargetGroups).toHaveBeenCalledOnce();
    expect(client.describeRules).toHaveBeenCalledOnce();
  });

  it('are no evidence for what came after them, nor for long', async () => {
    for (const [laterMs, sinceMs] of [
      [0, -1999],
      [8001, -60_000],
    ]) {
      const listeners = { 80: [zero] };
      const { clock, applied } = await afterOneReading(listeners);
      listeners[80] = [quarter];
      clock.now += laterMs;
      expect(await applied(clock.now + sinceMs)).toBe(false);
    }
  });

  it('last for 30 s if the split empties no lane', async () => {
    const { client, clock, reader } = await afterOneReading({ 80: [quarter] });
    const split = { weights: { a: 75, b: 25 }, mark: 0 };
    for (const [laterMs, calls] of [
      [28_000, 1],
      [1, 2],
    ]) {
      clock.now += laterMs;
      expect((await readRules(reader(), { ...ZERO, split })).applied).toBe(true);
      expect(client.describeRules).toHaveBeenCalledTimes(calls);
    }
  });

  it('are renewed only every few seconds while many wait for the budget, except for an abort', async () => {
    const { client, clock, reader } = await afterOneReading({ 80: [zero] });
    const crowd = Array.from({ length: 25 }, (_, n) => reader({ stream: `n/${n}` }));
    for (const each of crowd) await each.reading(() => each.health('a'));
    clock.now += 1100;
    const ask = (each) => each.reading(() => readRules(each, { ...ZERO, since: clock.now }));
    // Some twenty wait, so readings are 8 s apart, and the last is 3 s old.
    expect((await ask(reader({ urgent: true }))).retryInMs).toBeGreaterThan(4000);
    expect(client.describeRules).toHaveBeenCalledOnce();
    expect(await ask(reader({ urgent: true, isEmergency: true }))).toMatchObject({ applied: true });
  });

  it('do not hide a listener that has come since', async () => {
    const listeners = { 80: [quarter] };
    const { applied } = await afterOneReading(listeners);
    Object.assign(listeners, { 80: [zero], 8443: [quarter] });
    expect(await applied()).toBe(false);
  });

  it('do not leave it asking for a load balancer that has been replaced', async () => {
    const listeners = { 80: [quarter] };
    const { client, applied } = await afterOneReading(listeners);
    delete listeners[80];
    listeners[81] = [zero];
    const { describeListeners } = client;
    client.describeListeners = async ({ LoadBalancerArn }) => {
      if (LoadBalancerArn === 'alb') throw new Elbv2Error('LoadBalancerNotFound', 'replaced');
      return describeListeners();
    };
    const TargetGroups = ['a', 'b'].map(() => ({ LoadBalancerArns: ['new'] }));
    client.describeTargetGroups.mockResolvedValue({ TargetGroups });
    await expect(applied()).rejects.toThrow('replaced');
    expect(await applied()).toBe(true);
  });

  it('do not leave it asking for a listener that has gone', async () => {
    const listeners = { 80: [quarter], 443: [zero] };
    const { applied } = await afterOneReading(listeners);
    delete listeners[80];
    await expect(applied()).rejects.toThrow('gone');
    expect(await applied()).toBe(true);
  });
});

describe('targets', () => {
  const binding = { spec: { targetGroupARN: 'a', targetType: 'ip' } } as TargetGroupBinding;
  const groupsOf = (health: Record<string, aws.TargetHealth>) => {
    const targets = Object.entries(health).map(([Id, TargetHealth]) => ({
      Target: { Id },
      TargetHealth,
    }));
    return readTargets(fleetOf(clientOf({}, targets)).reader(), [binding]);
  };

  it('count as healthy in that state alone, and as registered until they drain', async () => {
    const [group] = await groupsOf({
      up: { State: 'healthy' },
      starting: { State: 'initial' },
      going: { State: 'draining' },
      failing: { State: 'unhealthy.draining' },
    });
    expect(group).toMatchObject({
      healthy: new Set(['up']),
      registered: new Set(['up', 'starting']),
    });
  });
});

describe('a reading', () => {
  it.each(['Throttling', 'ThrottlingException', 'AccessDenied'])(
    'that meets %s is unknown',
    async (code) => {
      const reader = fleetOf(clientOf({})).reader();
      const reading = await reader.reading(() => Promise.reject(new Elbv2Error(code, code)));
      expect(reading.known).toBe(false);
    },
  );
});

it('targets in a zone that the load balancer lacks are not healthy, and an unused group does not count', async () => {
  const unused = [
    { Target: { Id: 'pod' }, TargetHealth: { State: 'unused', Reason: 'Target.NotInUse' } },
  ];
  const client = clientOf({}, unused);
  const read = () => readTargets(fleetOf(client).reader(), [{ spec: { targetGroupARN: 'a' } }]);
  expect(await read()).toMatchObject([{ healthy: new Set() }]);
  client.describeTargetGroups.mockResolvedValue({ TargetGroups: [{ LoadBalancerArns: [] }] });
  expect(await read()).toEqual([]);
});
