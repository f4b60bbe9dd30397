// The alerting rules, judged by Prometheus's own promtool.
import { makeTempFolder } from '@sluice/lab-real';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';

const FILE = resolve('deploy/helm/sluice/files/alerts.yaml');
const { rules } = parse(readFileSync(FILE, 'utf8')).groups[0];

const lag = (le, evidence = 'elbv2-rules') =>
  `sluice_verification_lag_seconds_bucket{evidence="${evidence}",le="${le}"}`;
const calls = (result, action = 'DescribeRules') =>
  `sluice_aws_calls_total{action="${action}",result="${result}"}`;
const lags = (below120, evidence) => ({
  [lag(120, evidence)]: below120,
  [lag(300, evidence)]: '0+1x30',
  [lag('+Inf', evidence)]: '0+1x30',
});

/** For each alert, series with a sample a minute. It is asked after 30 minutes. */
const CASES = {
  SluiceDown: { fires: [{ sluice_database_up: '1x15' }], quiet: [{ sluice_database_up: '0x30' }] },
  SluiceDatabaseAway: {
    fires: [{ 'sluice_database_up{pod="a"}': '1x30', 'sluice_database_up{pod="b"}': '0x30' }],
    quiet: [{ sluice_database_up: '1x28 0 0' }],
  },
  SluiceQueueBehind: {
    fires: [{ sluice_queue_delay_seconds: '0+60x30' }],
    quiet: [{ sluice_queue_delay_seconds: '1x27 90 150 170' }],
  },
  SluiceRolloutHalted: {
    fires: [{ 'sluice_rollouts_waiting{step="halted"}': '1x30' }],
    quiet: [{ 'sluice_rollouts_waiting{step="pause"}': '1x30' }],
  },
  SluiceReleaseStuck: {
    fires: [{ 'sluice_rollouts_stuck{step="verify"}': '1x30' }],
    quiet: [
      { 'sluice_rollouts_stuck{step="verify"}': '0x29 1' },
      { 'sluice_rollouts_stuck{step="halted"}': '1x30' },
    ],
  },
  SluiceVerificationSlow: {
    fires: [lags('0x30')],
    quiet: [lags('0+1x30'), lags('0x30', 'time')],
  },
  SluiceAwsThrottled: {
    fires: [{ [calls('throttled')]: '0+20x30', [calls('ok')]: '0+80x30' }],
    quiet: [
      { [calls('throttled')]: '0+5x30', [calls('ok')]: '0+95x30' },
      { [calls('throttled')]: '9x30' },
    ],
  },
  SluiceAwsFailing: {
    fires: [{ [calls('failed')]: '0+4x30', [calls('ok', 'DescribeListeners')]: '0+90x30' }],
    quiet: [{ [calls('failed')]: '0+4x30', [calls('ok')]: '0+90x30' }],
  },
  SluiceAwsBudgetSpent: {
    fires: [{ sluice_aws_waiting: '25x30' }],
    quiet: [{ 'sluice_aws_waiting{pod="a"}': '15x30', 'sluice_aws_waiting{pod="b"}': '15x30' }],
  },
};

function promtool(...args) {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { encoding: 'utf8' });
  expect(status, error?.message ?? stdout + stderr).toBe(0);
}

// tools/install-promtool.sh provides it.
const withPromtool = it.skipIf(
  !process.env.SLUICE_REQUIRE_PROMTOOL && spawnSync('promtool', ['--version']).error,
);

withPromtool('the rules are sound', () => promtool('check', 'rules', '--lint-fatal', FILE));

withPromtool('each alert fires on its trouble, and not on what is near it', () => {
  const test = (alert, samples, isFiring) => ({
    name: `${alert} ${isFiring ? 'fires' : 'is quiet'}`,
    interval: '1m',
    input_series: Object.entries(samples).map(([series, values]) => ({ series, values })),
    promql_expr_test: [
      {
        expr: `count(ALERTS{alertname="${alert}",alertstate="firing"})`,
        eval_time: '30m',
        exp_samples: isFiring ? [{ labels: '{}', value: 1 }] : [],
      },
    ],
  });
  const tests = rules.flatMap(({ alert }) => [
    ...CASES[alert].fires.map((samples) => test(alert, samples, true)),
    ...CASES[alert].quiet.map((samples) => test(alert, samples, false)),
  ]);
  const folder = makeTempFolder('sluice-alerts');
  onTestFinished(() => folder.remove());
  const file = join(folder.path, 'tests.yaml');
  writeFileSync(file, JSON.stringify({ rule_files: [FILE], tests }));
  promtool('test', 'rules', file);
});

it('the runbook has a row for each alert, and no other', () => {
  const rows = readFileSync('docs/runbook.md', 'utf8').matchAll(/^\| `(Sluice\w+)`/gm);
  expect([...rows].map(([, name]) => name)).toEqual(rules.map(({ alert }) => alert));
});
