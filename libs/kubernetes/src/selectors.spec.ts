import { expect, it } from 'vitest';
import { pinned } from './selectors';

const write = { backend: 'shop', epoch: 7, roleKeys: ['role'] };

it('pins a selector in place of its role label, and gives that back when it is let go', () => {
  const selector = { app: 'shop', role: 'stable' };
  const pin = pinned({ selector }, { ...write, selects: ['one'] });
  expect(pin.selector).toEqual({ app: 'shop', 'rollouts-pod-template-hash': 'one' });
  const moved = pinned(pin, { ...write, selects: ['one', 'two'] });
  expect(moved.selector).toEqual({ app: 'shop', 'pair.sluice/one.two.7': 'true' });
  expect(pinned(moved, { ...write, selects: 'all' })).toEqual({
    selector,
    annotations: { 'sluice/role-selector': null },
  });
});

it('leaves a selector narrowed while pods drain', () => {
  const selector = { app: 'shop', 'serving.sluice/shop': 'true' };
  expect(pinned({ selector }, { ...write, selects: ['one'] }).selector).toMatchObject(selector);
});
