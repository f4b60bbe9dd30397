import { expect, it } from 'vitest';
import { deselectedAt, laneEmptiedAt } from './drain-start';

const shift = (b, headers) => ({
  type: 'TrafficShifted',
  split: { weights: { a: 100 - b, b }, headers },
});
const adopted = (b) => ({ ...shift(b), type: 'WiringAdopted' });
const drained = { type: 'TrafficSettled', drained: ['b'] };
const dated = (events) => events.map((event, at) => ({ ...event, at }));

it.each([
  ['its first 0, though a repair has written it again', [shift(25), shift(0), shift(0)], 1],
  ['the end of its header route', [shift(25), shift(0, { lane: 'b' }), shift(0)], 2],
  ['the shift from what was found', [adopted(25), shift(0)], 1],
  ['nothing, in a first release', [adopted(0), shift(0)], undefined],
  ['nothing, if it has had no traffic since', [shift(25), shift(0), drained, shift(0)], undefined],
])("a lane's drain begins with %s", (_, events, at) => {
  expect(laneEmptiedAt(dated(events), 'b')).toBe(at);
});

it("a Service's drain begins with the last switch that left the revision out", () => {
  const left = (backend, revision) => ({ type: 'SelectorSwitched', backend, leaving: [revision] });
  const events = dated([left('s', 'x'), left('s', 'x'), left('t', 'x'), left('s', 'y')]);
  expect(deselectedAt(events, { backend: 's', revision: 'x' })).toBe(1);
});
