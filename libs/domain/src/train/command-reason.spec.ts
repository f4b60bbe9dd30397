import { expect, it } from 'vitest';
import { reasonFor } from './command-reason';

it('names the member that has failed only within its own namespace', () => {
  const member = { namespace: 'pay', name: 'billing' };
  const stop = { cause: 'failed', reason: 'pay/billing has failed: v2 was aborted', member };
  const on = (id) => reasonFor({ train: 'pay', run: 2, action: 'rollBack' }, id, stop);
  expect(on({ ...member, name: 'ledger' })).toBe(
    'run 2 of the train pay is rolling back, as pay/billing has failed: v2 was aborted',
  );
  expect(on({ ...member, cluster: 'eu' })).toMatch(/as a member in another namespace has failed$/);
});
