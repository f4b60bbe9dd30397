import { connectElbv2, type Elbv2Client, Elbv2Error, type Elbv2Options } from '@sluice/routers';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { serveElbv2 } from './elbv2-endpoint';

beforeEach(() => {
  for (const name of Object.keys(process.env)) {
    if (name.startsWith('AWS_')) vi.stubEnv(name, undefined);
  }
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  vi.stubEnv('AWS_CONFIG_FILE', '/dev/null');
  vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', '/dev/null');
});
afterEach(() => vi.unstubAllEnvs());

async function serve(answer: () => Promise<object>, options: Elbv2Options = {}) {
  const called = vi.fn(answer);
  const endpoint = await serveElbv2({
    describeTargetGroups: called,
    describeListeners: called,
    describeRules: called,
    describeTargetHealth: called,
  });
  onTestFinished(() => endpoint.close());
  const client = connectElbv2({
    endpoint: endpoint.url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
    timeoutMs: 60_000,
    ...options,
  });
  return { client, called, url: endpoint.url };
}

const forward = {
  Type: 'forward',
  ForwardConfig: {
    TargetGroups: [
      { TargetGroupArn: 'stable', Weight: 100 },
      { TargetGroupArn: 'canary', Weight: 0 },
    ],
    TargetGroupStickinessConfig: { Enabled: false },
  },
};
const condition = { Field: 'http-header', HttpHeaderConfig: { Values: ['<a & "b">'] } };

describe('the AWS SDK against the ELBv2 endpoint', () => {
  it.each<[keyof Elbv2Client, object, object]>([
    [
      'describeTargetGroups',
      { TargetGroupArns: Array.from({ length: 12 }, (_, index) => `arn:group/${index}`) },
      { TargetGroups: [{ TargetGroupArn: 'arn:group/0', LoadBalancerArns: [] }] },
    ],
    [
      'describeListeners',
      { LoadBalancerArn: 'arn:lb/a+b', Marker: 'page 2', PageSize: 1 },
      { Listeners: [{ ListenerArn: 'https', Port: 443 }], NextMarker: '3' },
    ],
    [
      'describeRules',
      { ListenerArn: 'https' },
      { Rules: [{ Priority: '1', IsDefault: false, Conditions: [condition], Actions: [forward] }] },
    ],
    [
      'describeTargetHealth',
      { TargetGroupArn: 'canary', Targets: [{ Id: '192.0.2.1', Port: 80 }] },
      { TargetHealthDescriptions: [{ TargetHealth: { State: 'draining' } }] },
    ],
  ])('carries the input and output of %s unchanged', async (method, input, output) => {
    const { client, called } = await serve(async () => output);
    const reply = await client[method]({ TargetGroupArn: undefined, ...input });
    expect(reply).toEqual({ ...output, $metadata: expect.anything() });
    expect(called.mock.calls).toEqual([[input]]);
  });

  it.each(['Throttling', 'ListenerNotFound', 'HealthUnavailable', 'Unreachable'])(
    'gives back the code %s, after one request',
    async (code) => {
      const { client, called } = await serve(() => Promise.reject(new Elbv2Error(code, 'no')));
      const error = await client.describeRules({}).catch((thrown: unknown) => thrown);
      expect(error).toBeInstanceOf(Elbv2Error);
      expect(error).toMatchObject({ code });
      expect(called).toHaveBeenCalledOnce();
    },
  );

  it('gives up on a reply that never comes', async () => {
    const { client } = await serve(() => new Promise(() => undefined), { timeoutMs: 100 });
    await expect(client.describeRules({})).rejects.toMatchObject({
      code: 'Unreachable',
      message: expect.stringContaining('no reply in 100 ms'),
    });
  });

  it.each([
    [{ region: undefined }, 'MissingRegion', 'set AWS_REGION'],
    [{ credentials: undefined }, 'MissingCredentials', 'no AWS credentials'],
  ])('says what is missing from %o', async (options, code, advice) => {
    const { client, called } = await serve(async () => ({}), options);
    await expect(client.describeRules({})).rejects.toMatchObject({
      code,
      message: expect.stringContaining(advice),
    });
    expect(called).not.toHaveBeenCalled();
  });

  it('refuses a call that would write', async () => {
    const { url } = await serve(async () => ({}));
    const body = 'Action=ModifyRule&Version=2015-12-01';
    const reply = await fetch(url, { method: 'POST', body });
    expect(reply.status).toBe(400);
    expect(await reply.text()).toContain('<Code>InvalidAction</Code>');
  });
});
