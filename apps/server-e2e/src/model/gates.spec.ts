// Gates on one rollout behind an ALB. Its steps are 25%, a pause, 50% and a pause.
import { image, story } from '@sluice/lab-rehearsal/testing';
import { expect, it } from 'vitest';

const annotated = (...gates) => ({
  metadata: { annotations: { 'sluice/gates': JSON.stringify(gates) } },
});
const SIGN_OFF = { name: 'sign-off', approvals: 2 };

/** The gates come once v1 serves. */
const gated = (gates, tell) =>
  story(async (lab) => {
    lab.edit(annotated(...gates));
    const approve = async (by, revision = 2) => {
      const outcome = await lab.sluice.execute({
        type: 'approve',
        revision,
        by,
        requesters: ['ci (token 1)'],
      });
      await lab.wait(30);
      return outcome;
    };
    await tell(lab, approve, async () => (await lab.sluice.status()).message);
  });

it('takes two people other than the requester, for one revision', () =>
  gated([SIGN_OFF], async ({ release, roles, shares }, approve, message) => {
    await release('v2');
    expect(await message()).toContain('holding v2 at the approval gate sign-off: it has 0 of 2');
    expect((await approve('CI (token 2)')).result).toBe('refused');
    expect((await approve('ann (token 3)')).result).toBe('accepted');
    expect((await approve('ann (login.example)')).result).toBe('unchanged');
    await release('v3');
    expect((await approve('bob')).result).toBe('refused');
    await approve('bob', 3);
    expect(await roles()).toEqual({ v1: 'stable', v3: 'waiting' });
    await approve('ann', 3);
    expect(shares()).toEqual({ v1: 75, v3: 25 });
  }));

it.each([
  ['promote --full', ({ direct }) => direct({ type: 'promoteFull' }), { v2: 100 }],
  ['promote', ({ direct }) => direct({ type: 'promote' }), { v1: 50, v2: 50 }],
  [
    'a patched step',
    ({ edit }) => edit({ status: { currentStepIndex: 4 } }, 'status'),
    { v1: 50, v2: 50 },
  ],
  [
    'deleting the steps',
    ({ edit }) => edit({ spec: { strategy: { canary: { steps: null } } } }),
    { v2: 100 },
  ],
])('is not passed before a step by %s, nor by one override', (_, attempt, afterwards) =>
  gated([{ ...SIGN_OFF, before: 3 }], async (lab, approve, message) => {
    await lab.release('v2');
    await attempt(lab);
    await lab.wait(30);
    await lab.sluice.execute({ type: 'override' });
    await lab.wait(900);
    expect(lab.shares().v2 ?? 0).toBeLessThanOrEqual(25);
    expect(await message()).toContain('the approval gate sign-off');
    expect(lab.recorded('DeadlineExceeded')).toEqual([]);
    await approve('ann');
    await approve('bob');
    await lab.wait();
    expect(lab.shares()).toMatchObject(afterwards);
  }),
);

it('holds no scaling, abort or rollback, and lets a running release go on', () =>
  gated([SIGN_OFF], async ({ release, direct, sluice, wait, sizes, shares, roles }, approve) => {
    await release('v2');
    await sluice.execute({ type: 'override', approvals: true });
    await direct({ type: 'promoteFull' }, 120);
    await release('v3');
    await approve('ann', 3);
    await approve('bob', 3);
    await release('v4');
    expect(await roles()).toMatchObject({ v2: 'stable', v3: 'canary', v4: 'waiting' });
    await direct({ type: 'scale', replicas: 8 });
    expect(sizes()).toMatchObject({ v2: 8, v3: 2 });
    await sluice.execute({ type: 'abort' });
    await wait();
    expect(shares()).toMatchObject({ v2: 100 });
    await sluice.execute({ type: 'rollback', toRevision: 1 });
    await wait();
    expect(shares()).toMatchObject({ v1: 100 });
  }));

it('starts when its window opens, and says when that is', () =>
  gated(
    [{ name: 'night', windows: [{ hours: '09:30-10:00', timeZone: 'Asia/Tokyo' }] }],
    async (lab, _, message) => {
      await lab.direct(image('v2'));
      expect(await message()).toMatch(
        /window gate night: it opens on Tue,? 1 Jan, 09:30 GMT\+09:00/,
      );
      await lab.wait(1800);
      const { at } = lab.recorded('ReleaseStarted').at(-1);
      expect(at - Date.UTC(2030, 0, 1, 0, 30)).toSatisfy((ms) => ms >= 0 && ms < 100);
    },
  ));

it('keeps a hold, and the approvals so far, when the database is lost', () =>
  gated(
    [{ ...SIGN_OFF, before: 3 }],
    async ({ release, direct, sluice, wait, shares }, approve) => {
      await release('v2');
      await direct({ type: 'promote' });
      await approve('ann');
      await sluice.setDatabase('wipe');
      await wait(120);
      expect(shares()).toEqual({ v1: 75, v2: 25 });
      expect((await approve('ann')).result).toBe('unchanged');
      await approve('bob');
      expect(shares()).toEqual({ v1: 50, v2: 50 });
    },
  ));
