import fc from 'fast-check';
import { expect, it } from 'vitest';
import { asOf, end, exhaust, followOn, holdPlace, takeTurn, UNSPENT } from './budget';

/**
 * Each asks when it arrives, and again when it is told to, until its reading has been made. Its
 * calls take `delay` to reach AWS, and `calls` has the times at which they did.
 */
function play(askers) {
  let budget = UNSPENT;
  const [calls, served] = [[], []];
  const waiting = askers.map((asker, n) => ({ stream: `n/${n}`, made: 0, delay: 0, ...asker }));
  while (waiting.length > 0) {
    const { callAt, ...next } = waiting.sort((a, b) => a.at - b.at).shift();
    const { stream, urgent, at, made } = next;
    if (callAt !== undefined) {
      ({ budget } = end(budget, callAt, at));
      calls.push(at);
      if (made + 1 < next.calls) waiting.push({ ...next, made: made + 1 });
      else served.push(next);
      continue;
    }
    const turn = (made ? followOn : takeTurn)(budget, { stream, urgent }, at);
    waiting.push({ ...next, at: turn.backAt ?? at + next.delay, callAt: turn.callAt });
    ({ budget } = turn);
  }
  return { calls, served };
}

const crowd = (size, asker) => Array(size).fill({ at: 0, calls: 1, urgent: false, ...asker });

it('serves everyone, and AWS never sees more than five calls in a second, however they are delayed', () => {
  const asker = fc.record({
    at: fc.nat(5000),
    calls: fc.integer({ min: 1, max: 7 }),
    urgent: fc.boolean(),
    delay: fc.nat(5000),
  });
  const property = fc.property(fc.array(asker, { maxLength: 60, size: 'max' }), (askers) => {
    const { calls, served } = play(askers);
    expect(served).toHaveLength(askers.length);
    expect(calls.filter((at, n) => at - calls[n - 5] <= 1000)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

it('wastes little of the budget on a long line', () => {
  expect(play(crowd(200)).calls.at(-1)).toBeLessThan(200 * 250);
});

it('lets an abort or a drain past a long line', () => {
  const { served } = play([...crowd(200), ...crowd(1, { at: 3000, urgent: true })]);
  expect(served.find(({ urgent }) => urgent).at).toBeLessThanOrEqual(3000 + 1100);
});

it('serves a release even while drains ask for more than there is', () => {
  const drains = Array.from({ length: 600 }, (_, n) => ({ at: n * 200, calls: 2, urgent: true }));
  const { served } = play([...drains, ...crowd(1, { at: 20_000 })]);
  expect(served.find(({ urgent }) => !urgent).at).toBeLessThan(60_000);
});

it('does not make a newcomer wait for those who have not come back', () => {
  let budget = UNSPENT;
  for (let n = 0; n < 50; n++)
    ({ budget } = takeTurn(budget, { stream: `n/${n}`, urgent: false }, 0));
  ({ budget } = exhaust(budget, 20_000));
  expect(takeTurn(budget, { stream: 'n/new', urgent: false }, 20_000).backAt).toBe(21_010);
});

it('keeps a place in line from those who come later', () => {
  const later = Array.from({ length: 200 }, (_, n) => ({ at: n * 200, calls: 1, urgent: false }));
  const { served } = play([...crowd(50), ...later]);
  expect(served.findIndex(({ stream }) => stream === 'n/49')).toBeLessThan(65);
});

it('lets a reading that has begun end before a long line', () => {
  const { served } = play([...crowd(1, { calls: 6, delay: 50 }), ...crowd(200)]);
  expect(served.find(({ calls }) => calls === 6).at).toBeLessThan(7000);
});

it('gets over workers that die in the middle of their calls', () => {
  const ask = (budget, at) => takeTurn(budget, { stream: 'n/a', urgent: false }, at);
  const budget = crowd(5).reduce((before) => ask(before, 0).budget, UNSPENT);
  expect([ask(budget, 7000).callAt, ask(budget, 7010).callAt]).toEqual([undefined, 7010]);
});

it('rests when AWS throttles, but not for as long as a clock has been set back', () => {
  const asker = { stream: 'n/a', urgent: true };
  const { budget } = exhaust(UNSPENT, 3_600_000);
  expect(takeTurn(budget, asker, 3_600_500)).toMatchObject({ backAt: 3_601_010 });
  expect(takeTurn(asOf(budget, 0), asker, 0)).toMatchObject({ callAt: 0 });
});

it('holds a place without spending a call, and keeps that call from a newcomer', () => {
  let budget = UNSPENT;
  for (let n = 0; n < 5; n++) {
    const held = holdPlace(budget, { stream: `n/${n}`, urgent: false }, 0);
    expect([held.backAt, held.budget.calls]).toEqual([0, []]);
    ({ budget } = held);
  }
  expect(takeTurn(budget, { stream: 'n/new', urgent: false }, 100).callAt).toBeUndefined();
  expect(takeTurn(budget, { stream: 'n/4', urgent: false }, 100).callAt).toBe(100);
});

it('does not give up the place of an abort for one that was held before it', () => {
  const { budget } = takeTurn(exhaust(UNSPENT, 0).budget, { stream: 'n/a', urgent: true }, 0);
  expect(holdPlace(budget, { stream: 'n/a', urgent: false }, 0).budget).toEqual(budget);
});
