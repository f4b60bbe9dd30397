import { expect, it } from 'vitest';
import { deploy, midCanary, serving } from '../testing/specs';
import { decide } from './decide';
import { brokenInvariant } from './invariants';

const { state } = midCanary();
const { intent, release } = state;

it('a rollout goes through each state of its lifecycle, and keeps its invariants', () => {
  const harness = serving();
  const seen = [harness.state];
  for (const act of [
    () => harness.command(deploy('v2')),
    () => harness.run(100),
    () => harness.command({ type: 'abort' }),
    () => harness.command({ type: 'retry' }),
    () => harness.command({ type: 'promoteFull' }),
    () => harness.run(200),
  ]) {
    act();
    seen.push(harness.state);
  }
  expect(seen.map(({ lifecycle }) => lifecycle).join(' ')).toBe(
    'idle queued running aborted withdrawing withdrawing idle',
  );
  expect(seen.flatMap((each) => brokenInvariant(each) ?? [])).toEqual([]);
});

it.each([
  ['revision lost is not in', { stable: 'lost' }],
  ['two roles', { stable: release.revision }],
  ['past its last step', { release: { ...release, step: 9 } }],
  ['not those of its wiring', { intent: { ...intent, selections: {} } }],
  ['a router without weights', { intent: { ...intent, traffic: undefined } }],
  ['has not been reached', { intent: { ...intent, epoch: intent.epoch - 1 } }],
])('notices: %s', (message, change) => {
  expect(brokenInvariant({ ...state, ...change })).toContain(message);
});

it('a command that would leave one broken is refused, and only the refusal is recorded', () => {
  const broken = { ...state, stable: 'lost' };
  const { outcome, events } = decide(broken, { type: 'pause' }, { id: state.id, now: 0 });
  expect(outcome).toMatchObject({ result: 'refused', code: 'conflict' });
  expect(events.map(({ type }) => type)).toEqual(['CommandRefused']);
});
