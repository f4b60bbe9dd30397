import { describe, expect, it } from 'vitest';
import { given } from '../support/histories';
import { site } from '../support/site';
import { givenTrain, passOver } from '../support/trains';
import { sees, User } from '../support/user';

const eventsOf = async (id, type) => (await site.bob.audit({ ...id, type })).items;

describe('gates', () => {
  it("are on a rollout's page, where an override leaves approvals unless it is told not to", async () => {
    const id = await given('gated');
    const user = await User.at(id);
    const gates = user.region('Gates');
    await sees(gates, /v2.*sign-off.*0 of 2 approvals.*staging-first/s);
    await user.choose('Set image');
    await sees(user.dialog, /Gates hold it like any release.*the approval gate sign-off/);
    await user.button('Cancel').click();

    await user.choose('Override', 'incident 4711', gates);
    await sees(
      user.dialog,
      /It passes the dependency gate staging-first. It still waits at the approval gate sign-off/,
    );
    await user.page.getByLabel('Pass without the approvals').check();
    await sees(
      user.dialog,
      'It passes the approval gate sign-off and the dependency gate staging-first.',
    );
    await user.confirmed();
    expect(await eventsOf(id, 'GatesOverridden')).toMatchObject([
      {
        reason: 'incident 4711',
        data: { gates: ['approval/sign-off', 'dependency/staging-first'] },
      },
    ]);
  });

  it('offer no approval to whoever asked for the revision, even with another token', async () => {
    const id = await given('gated');
    const [{ actor }] = await eventsOf(id, 'RevisionRequested');
    const grants = [{ role: 'approve', namespace: id.namespace }];
    const { secret: token } = await site.bob.issueToken({ name: actor, grants });
    const gates = (await User.at(id, { token })).region('Gates');
    await sees(gates, 'sign-off');
    expect(await gates.getByRole('button').allInnerTexts()).toEqual(['Override']);
  });

  it('keep Promote from promising what they hold', async () => {
    const user = await User.at(await given('heldAtStep'));
    await user.choose('Promote');
    await sees(
      user.dialog,
      /once its gates have opened.*held at the dependency gate staging-first/s,
    );
    await user.page.getByLabel('Skip all').check();
    await sees(
      user.dialog,
      /Once its gates have opened, v2 goes to 100%.*A promotion passes no gate/s,
    );
  });

  it('are overridden for one revision, where two are held', async () => {
    const id = await given('heldAtStep');
    const user = await User.at(id);
    const held = (name) => user.region('Gates').locator('.held', { hasText: `shop:${name}` });
    await user.choose('Override', 'a test', held('v3'));
    await sees(user.dialog, /Let v3 past.*supersedes the release of v2/s);
    await user.button('Cancel').click();
    await user.choose('Override', 'a test', held('v2'));
    await user.confirmed();
    const [{ data }] = await eventsOf(id, 'GatesOverridden');
    expect(data.gates).toEqual(['dependency/staging-first']);
  });

  it('have an inbox, for the rollouts and trains of every cluster', async () => {
    const id = await given('gated', 'eu:inbox');
    await given('heldAtStep', 'inbox');
    const { name } = await givenTrain();
    const user = await User.at('/gates', { token: site.globalToken });
    const item = (group, name) => user.region(group).getByRole('article', { name, exact: true });
    await sees(item('Held by other gates', 'inbox/store'), 'staging-first');

    await user.choose('Approve', 'checked', item('Waiting for approval', 'eu:inbox/store'));
    await sees(user.dialog, /Approve v2\?.*approval 1 of 2.*stays closed until it has 1 more/s);
    await user.confirmed();
    expect(await eventsOf(id, 'GateApproved')).toMatchObject([
      { actor: expect.stringMatching(/^una/), reason: 'checked' },
    ]);

    const stage = `Train ${name}, run 1, stage production`;
    await user.choose('Approve', 'checked', item('Waiting for approval', stage));
    await sees(user.dialog, /That gate opens. It is still held at the dependency gate soaked/);
    await user.confirmed();
    await passOver(name);
    await user.glance();
    await sees(item('Held by other gates', stage), 'soaked');
  });
});
