import { expect, it } from 'vitest';
import { midCanary } from '../testing/specs';

it('a new weight restarts the progress deadline, and the repair of drift does not', () => {
  const harness = midCanary();
  const { split } = harness.state.intent.traffic;
  const shiftTo = (to) => {
    harness
      .run(10)
      .record([
        { type: 'TrafficShifted', split: to, compensation: false },
        { type: 'TrafficWritten' },
        { type: 'TrafficVerified', evidence: [], lingersMs: 0 },
      ]);
    return harness.state.release.progressAt;
  };
  const { progressAt } = harness.state.release;
  expect(shiftTo({ ...split, mark: 1 })).toBe(progressAt);
  expect(shiftTo({ weights: { a: 50, b: 50 }, mark: 0 })).toBeGreaterThan(progressAt);
});
