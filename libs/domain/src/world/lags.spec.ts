import { expect, it } from 'vitest';
import { firstLookAt, withLook } from './lags';

/** Looks when the lags say so, and then every 250 ms, at a change that takes `realMs`. */
function awaitChange(lags, realMs, since) {
  const awaited = { change: 'rules', since };
  for (let [at, looks] = [firstLookAt(lags, awaited, since) ?? since, 1]; ; at += 250, looks++) {
    const isThere = at >= since + realMs;
    lags = withLook(lags, { ...awaited, at, found: isThere ? 'there' : 'missing' });
    if (isThere) return { lags, looks, lostMs: at - since - realMs };
  }
}

function play(realLags) {
  let lags;
  return realLags.map((realMs, n) => {
    const result = awaitChange(lags, realMs, n * 10_000_000);
    ({ lags } = result);
    return result;
  });
}

it('a steady lag takes at most three looks once it is known, and loses at most one poll', () => {
  const [first, ...later] = play(Array(12).fill(5600));
  expect(first.looks).toBe(24);
  expect(Math.max(...later.map(({ looks }) => looks))).toBeLessThanOrEqual(3);
  expect(Math.max(...later.map(({ lostMs }) => lostMs))).toBeLessThanOrEqual(250);
});

it('one incident of 20 minutes costs the next change seconds, and is soon forgotten', () => {
  const results = play([5000, 1_200_000, ...Array(6).fill(5000)]);
  expect(results[2].lostMs).toBe(6000);
  expect(results.at(-1).lostMs).toBeLessThanOrEqual(250);
});

it('no first look is put off for more than 30 s', () => {
  expect(play([1_200_000, 0])[1].lostMs).toBe(30_000);
});

it('a look that has had to wait for the budget leaves the lag as it is', () => {
  const look = { change: 'rules', since: 0, at: 40_000, found: 'there' };
  expect(withLook({ rules: { ms: 5000 } }, look).rules.ms).toBe(5000);
});

it('a wait in which AWS could not say teaches nothing', () => {
  const lags = withLook(undefined, { change: 'rules', since: 0, at: 0, found: 'unknown' });
  expect(awaitChange(lags, 20_000, 0).lags.rules.ms).toBeUndefined();
});

it("a pod whose node's clock is ahead is asked about at once", () => {
  const lags = { health: { ms: 15_000 } };
  expect(firstLookAt(lags, { change: 'health', since: 500 }, 0)).toBe(15_500);
  expect(firstLookAt(lags, { change: 'health', since: 3_600_000 }, 0)).toBeUndefined();
});
