import { expect, it } from 'vitest';
import { conclude } from './conclusion';

const wait = { step: 'verify', activity: 'verifying', reason: 'a rule lags', since: 0 };
const degraded = { version: 7, phase: 'Degraded', wait, pods: {} };
const failAt = (now, previous, version = 7) =>
  conclude({ kind: 'unreachable', state: { version }, reason: '429', now }, previous, Infinity);

it('keeps the report through a short failure to read the cluster, and then tells of it', () => {
  const first = failAt(100_000, degraded);
  expect(first).toMatchObject({ report: degraded, dueInMs: 250 });
  const second = failAt(104_999, first.report);
  expect(second.report).toMatchObject(degraded);
  expect(failAt(105_000, second.report)).toMatchObject({
    report: { phase: 'Progressing', isStale: true, wait: { reason: '429', since: 100_000 } },
    dueInMs: 625,
  });
});

it('tells of it at once where there is no report of the present state', () => {
  for (const { report } of [failAt(1, undefined), failAt(1, degraded, 8)])
    expect(report.wait).toMatchObject({ activity: 'reading the cluster', since: 1 });
});
