import { expect, it } from 'vitest';
import { parseRolloutId, formatRolloutId } from '../rollout/rollout-id';
import { EMPTY_LINE, evolveLine, planLine } from './line';

const cap = (limit, per) => ({ kind: 'cap', name: per, limit, per });

/** Each round, the release that has run longest ends. Returns who was let in, round by round. */
function turns(gates, ...names) {
  const states = new Map(names.map((name) => [name, { ticket: 1 }]));
  let line = names
    .map((name) => ({ type: 'CapJoined', rollout: parseRolloutId(name), ticket: 1 }))
    .reduce(evolveLine, EMPTY_LINE);
  const [running, rounds] = [[], []];
  while (states.size > 0) {
    const events = planLine(line, states, () => gates);
    line = events.reduce(evolveLine, line);
    const granted = events
      .filter(({ type }) => type === 'CapGranted')
      .map(({ rollout }) => formatRolloutId(rollout));
    running.push(...granted);
    rounds.push(granted.join(' '));
    states.delete(running.shift());
  }
  return rounds.filter(Boolean);
}

it('lets teams take turns, however many one of them has queued first', () => {
  expect(turns([cap(1, 'installation')], 'a/1', 'a/2', 'eu:a/3', 'b/1', 'b/2', 'c/1')).toEqual([
    'a/1',
    'b/1',
    'c/1',
    'a/2',
    'b/2',
    'eu:a/3',
  ]);
});

it('needs room under every cap at once, and keeps no place meanwhile', () => {
  const gates = [cap(1, 'namespace'), cap(2, 'cluster')];
  expect(turns(gates, 'a/1', 'a/2', 'b/1', 'c/1', 'eu:a/1')).toEqual([
    'a/1 b/1 eu:a/1',
    'c/1',
    'a/2',
  ]);
});

it('counts a release that runs without having had its turn, and voids a ticket that has ended', () => {
  const [a, b, c] = ['a/1', 'b/1', 'c/1'].map(parseRolloutId);
  const line = [a, b, c]
    .map((rollout) => ({ type: 'CapJoined', rollout, ticket: 1 }))
    .reduce(evolveLine, EMPTY_LINE);
  const states = new Map([
    ['a/1', { ticket: 1 }],
    ['b/1', { ticket: 1, release: {} }],
    ['c/1', { ticket: 7 }],
  ]);
  expect(planLine(line, states, () => [cap(1, 'cluster')])).toEqual([
    { type: 'CapGranted', rollout: b },
    { type: 'CapLeft', rollout: c },
  ]);
});
