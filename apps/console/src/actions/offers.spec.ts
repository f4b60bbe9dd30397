import { describe, expect, it } from 'vitest';
import { offersFor, verbsOf } from './offers';

const holding = (role, namespace = 'shop') => ({ name: 'ada', grants: [{ role, namespace }] });

const rollout = (...roles) => ({
  namespace: 'shop',
  version: 40,
  steps: ['setWeight 25', 'pause'],
  currentStep: roles.includes('canary') ? 1 : undefined,
  undoTo: roles.indexOf('stable') > 0 ? 1 : undefined,
  revisions: roles.map((role, index) => ({ role, number: roles.length - index, images: ['a:b'] })),
});

describe('the actions on offer', () => {
  it.each([
    ['view', []],
    ['deploy', ['abort', 'retry', 'undo']],
    ['approve', ['promote', 'abort', 'freeze', 'unfreeze']],
    ['admin', ['promote', 'abort', 'retry', 'undo', 'freeze', 'unfreeze']],
  ])('follow the role %s, where it is granted', (role, verbs) => {
    expect(verbsOf(holding(role), 'shop')).toEqual(verbs);
    expect(verbsOf(holding(role, '*'), 'shop')).toEqual(verbs);
    expect(verbsOf(holding(role, 'other'), 'shop')).toEqual([]);
  });

  it.each([
    [['stable'], ['freeze']],
    [['canary'], ['promote', 'freeze']],
    [
      ['waiting', 'old', 'stable'],
      ['abort', 'undo', 'freeze'],
    ],
    [
      ['aborted', 'stable'],
      ['retry', 'undo', 'freeze'],
    ],
  ])('fit revisions that are %j', (roles, verbs) => {
    expect(offersFor(rollout(...roles), holding('admin')).map(({ verb }) => verb)).toEqual(verbs);
  });

  it("lift a rollout's own freeze, and not its namespace's", () => {
    const freeze = { reason: 'sale' };
    const verbsUnder = (freezes) =>
      offersFor({ ...rollout('stable'), ...freezes }, holding('approve')).map(({ verb }) => verb);
    expect(verbsUnder({ freeze })).toEqual(['freeze']);
    expect(verbsUnder({ freeze, ownFreeze: freeze })).toEqual(['unfreeze']);
  });

  it('undo to the revision that the server names, past one that was only tried', () => {
    const offers = offersFor({ ...rollout('stable', 'old', 'old'), undoTo: 1 }, holding('deploy'));
    expect(offers).toMatchObject([{ verb: 'undo', body: { toRevision: 1 } }]);
    expect(offersFor(rollout('stable', 'old'), holding('deploy'))).toEqual([]);
  });

  it('approve the canary, and not the revision that waits behind it', () => {
    const [promote] = offersFor(rollout('waiting', 'canary', 'stable'), holding('approve'));
    expect(promote).toMatchObject({ body: { revision: 2 }, ifVersion: 40 });
  });
});
