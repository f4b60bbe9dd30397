// With the real SDK clients, on loopback. The healthy case is in the lab's operations test.
import { connectAws } from '@sluice/analysis';
import { NO_REAL_AWS, serveElbv2 } from '@sluice/lab-real';
import { connectElbv2, Elbv2Error } from '@sluice/routers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { checkCloudWatch, checkElbv2 } from './check-aws';

for (const [name, value] of Object.entries(NO_REAL_AWS)) vi.stubEnv(name, value);

async function serve(api) {
  const { url, close } = await serveElbv2(api);
  onTestFinished(close);
  return { endpoint: url, timeoutMs: 60_000 };
}

async function check(api, bound = []) {
  const told = [];
  for await (const each of checkElbv2(connectElbv2(await serve(api)), new Map(bound)))
    told.push(`${each.result}: ${each.message} (${each.mend})`);
  return told.join('\n');
}

it('names a refused action, and does not pass those that it could not try', async () => {
  const describeTargetGroups = () => Promise.reject(new Elbv2Error('AccessDenied', 'no'));
  expect(await check({ describeTargetGroups })).toMatch(
    /^failure: .*allow elasticloadbalancing:DescribeTargetGroups.*\nwarning: not every action/,
  );
});

it('finds a target group that is on no page of the account', async () => {
  const describeTargetGroups = async ({ Marker }) =>
    Marker ? { TargetGroups: [{ TargetGroupArn: 'here' }] } : { NextMarker: '1' };
  const bound = Object.entries({ here: 'n/a', elsewhere: 'n/b' });
  expect(await check({ describeTargetGroups }, bound)).toMatch(
    /^ok: .*\nfailure: the target group elsewhere of n\/b is not in this account.*\nwarning: .*$/,
  );
});

it('fails if CloudWatch refuses', async () => {
  const { endpoint } = await serve({});
  expect(await checkCloudWatch(connectAws({ endpoint }))).toMatchObject({
    result: 'failure',
    mend: expect.stringContaining('cloudwatch:GetMetricData'),
  });
});
