import { expect, it } from 'vitest';
import { warningsAboutRuns } from './stopped-runs';

const revision = (hash, role) => ({ hash, displayName: hash, role });
const RUN = { train: 'pay', run: 2, phase: 'Running', images: ['shop:v2'], revisions: ['v2'] };

function warning(revisions, run, change) {
  const runs = [{ ...RUN, onFailure: 'rollback', ...run }];
  return warningsAboutRuns({ revisions, runs }, { withdraws: [], ...change }).join();
}

it('warns of taking back what a run has promoted, and not of going on from it', () => {
  const [v2, v1] = [revision('v2', 'stable'), revision('v1', 'old')];
  const of = (change, run) => warning([v2, v1], { promotedFrom: 'v1', ...run }, change);
  const rollback = { target: v1, isRollback: true };
  expect(of(rollback)).toMatch(/^This stops run 2 of the train pay.*are rolled back/);
  expect(of(rollback, { onFailure: 'hold' })).toContain('keep their new images');
  expect(of({ target: v1 })).toMatch(/^Once v1 is stable again, this stops/);
  expect(of({ replaces: 'shop:v2' })).toBe('');
  expect(of({ target: v2, isRollback: true })).toBe('');
  expect(of(rollback, { phase: 'Stopping' })).toBe('');
});

it("warns of withdrawing a run's release, unless what follows has its images too", () => {
  const [v2, v1] = [revision('v2', 'canary'), revision('v1', 'stable')];
  const of = (change, isAwaited = true) => warning([v2, v1], { isAwaited }, change);
  expect(of({ withdraws: [v2], replaces: 'shop:v2' })).toMatch(/^This stops/);
  expect(of({ withdraws: [v2], replaces: 'envoy:1.30' })).toBe('');
  expect(of({ replaces: 'shop:v2' })).toBe('');
  expect(of({ withdraws: [v2] }, false)).toMatch(/^When its stage starts, this stops/);
});
