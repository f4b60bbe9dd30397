import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { MOST_REVOKED, nextRecord, parseRecord } from './record';

const DAY_MS = 86_400_000;
const headAt = (position) => `${position}:${'a'.repeat(64)}`;
const end = (position, now) => ({ head: headAt(position), at: now, now, hasHead: true });
const revoked = (id, expiresAt = 9 * DAY_MS) => ({ id, expiresAt, revoked: true });
const first = nextRecord(undefined, end(1, 0), [revoked('old', DAY_MS)], 10_000);

it('follows a busy log once in each interval, and an idle one never', () => {
  let [record, writes] = [first, 0];
  for (let now = 100; now <= 60_000; now += 100) {
    const next = nextRecord(record, end(now, now), [], 10_000);
    if (next) [record, writes] = [next, writes + 1];
  }
  expect([writes, record.end.head]).toEqual([6, headAt(60_000)]);
  expect(nextRecord(record, end(60_000, 99 * DAY_MS), [], 10_000)).toBeUndefined();
});

it('takes a revocation at once, and drops one only a day after it would have expired', () => {
  const idsAt = (now) =>
    Object.keys(nextRecord(first, end(1, now), [revoked('new')], 1e12).revoked);
  expect([1, 1.5 * DAY_MS, 2 * DAY_MS].map(idsAt)).toEqual([
    ['old', 'new'],
    ['old', 'new'],
    ['new'],
  ]);
});

it('fits a ConfigMap when it is full, and no flood pushes a revocation out', () => {
  const flood = Array.from({ length: MOST_REVOKED + 5 }, (_, n) =>
    revoked(n.toString(16).padStart(12, '0'), 2e12),
  );
  const full = nextRecord(first, end(1, 1), flood, 10_000);
  expect(Object.keys(full.revoked)).toHaveLength(MOST_REVOKED);
  expect(full.revoked).toHaveProperty('old');
  expect(JSON.stringify(full).length).toBeLessThan(2 ** 20 * 0.7);
  expect(nextRecord(full, end(1, 2), flood, 10_000)).toBeUndefined();
});

it('opens the record of format version 3 whole', () => {
  const text = readFileSync('formats/3/record.json', 'utf8');
  expect(parseRecord(text)).toEqual(JSON.parse(text));
});
