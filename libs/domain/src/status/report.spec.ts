import { expect, it } from 'vitest';
import { pollSince } from './report';

const targets = { kind: 'targets', backend: 'canary' };
const rules = (since) => ({ kind: 'rules', since });
const after = (poll, now, ...probes) => pollSince({ probes }, { poll }, now);

it('a poll ages for as long as it asks the same, in whatever order', () => {
  const first = after(undefined, 1000, targets, rules(900));
  expect(after(first, 60_000, rules(900), targets, targets).since).toBe(1000);
});

it('a poll starts afresh with another question, a newer write, or after a break', () => {
  const health = after(undefined, 1000, targets);
  const shift = after(health, 60_000, rules(60_000));
  expect(shift.since).toBe(60_000);
  expect(after(shift, 70_000, rules(70_000)).since).toBe(70_000);
  expect(after(after(health, 2000), 3000, targets).since).toBe(3000);
});
