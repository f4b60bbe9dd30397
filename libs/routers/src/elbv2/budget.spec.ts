import fc from 'fast-check';
import { expect, it } from 'vitest';
import { asOf, book, exhaust, takeTurn, UNSPENT } from './budget';

/** Each asks when it arrives, and again when it is told to, until its reading has been made. */
function play(askers) {
  let budget = UNSPENT;
  const [calls, served] = [[], []];
  const waiting = askers.map((asker, n) => ({ stream: `n/${n}`, ...asker }));
  while (waiting.length > 0) {
    const next = waiting.sort((a, b) => a.at - b.at).shift();
    let turn = takeTurn(budget, { stream: next.stream, urgent: next.urgent }, next.at);
    if ('backAt' in turn) waiting.push({ ...next, at: turn.backAt });
    else {
      served.push(next);
      calls.push(turn.callAt);
      for (let n = 1; n < next.calls; n++) calls.push((turn = book(turn.budget, next.at)).callAt);
    }
    ({ budget } = turn);
  }
  return { calls, served };
}

const crowd = (size, asker) => Array(size).fill({ at: 0, calls: 1, urgent: false, ...asker });

it('serves everyone, and never makes more than five calls in a second', () => {
  const asker = fc.record({
    at: fc.nat(5000),
    calls: fc.integer({ min: 1, max: 7 }),
    urgent: fc.boolean(),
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

it('keeps a place in line from those who come later', () => {
  const later = Array.from({ length: 200 }, (_, n) => ({ at: n * 200, calls: 1, urgent: false }));
  const { served } = play([...crowd(50), ...later]);
  expect(served.findIndex(({ stream }) => stream === 'n/49')).toBeLessThan(65);
});

it('rests when AWS throttles, but not for as long as a clock has been set back', () => {
  const asker = { stream: 'n/a', urgent: true };
  const { budget } = exhaust(UNSPENT, 3_600_000);
  expect(takeTurn(budget, asker, 3_600_500)).toMatchObject({ backAt: 3_601_100 });
  expect(takeTurn(asOf(budget, 0), asker, 0)).toMatchObject({ callAt: 0 });
});
