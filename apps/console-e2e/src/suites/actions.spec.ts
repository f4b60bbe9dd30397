import { describe, expect, it } from 'vitest';
import { given, image } from '../support/histories';
import { PATIENCE, site } from '../support/site';
import { sees, User } from '../support/user';

/** What ada's commands have recorded, oldest first. */
const recorded = async (id) => (await site.bob.audit({ ...id, actor: 'ada' })).items.toReversed();
const typesOf = async (id) => (await recorded(id)).map(({ type }) => type);

describe('an action', () => {
  it('pauses, resumes, restarts and sets an image', async () => {
    const id = await given('canary');
    const user = await User.at(id);
    for (const [action, effect] of [
      ['Pause', /v2 holds where it is/],
      ['Resume', /waits for a promotion still does/],
      ['Restart', /Each pod is replaced/],
    ]) {
      await user.choose(action);
      await sees(user.dialog, effect);
      await user.confirmed();
    }
    await sees(user.region('Releases'), /restart requested/);
    await user.choose('Set image');
    await user.page.getByLabel('New image').fill(image('v3').image);
    await sees(
      user.dialog,
      /shop:v3 takes the place of \S+shop:v2. It supersedes the release of v2/,
    );
    await user.confirmed();
    expect(await typesOf(id)).toEqual([
      'RolloutPaused',
      'RolloutResumed',
      'RestartRequested',
      'ReleaseSuperseded',
      'RevisionRequested',
    ]);
  });

  it('rolls back, to nothing that was only tried, and does not propose to undo that', async () => {
    const id = await given('tried');
    const user = await User.at(id);
    await user.choose('Rollback');
    await sees(
      user.dialog,
      /Roll back to v1\?.*No step, analysis, pause, freeze or gate holds it/s,
    );
    expect(await user.dialog.getByRole('radio').count()).toBe(1);
    await user.confirmed();
    expect((await recorded(id)).at(-1).summary).toBe('rolled back to v1');

    await sees(user.region('Revisions'), /v1\s+stable/);
    await user.choose('Undo');
    await sees(
      user.dialog,
      /Go back to which revision\?.*v3 revision 3, was stable, then rolled back/s,
    );
    expect(await user.dialog.getByRole('radio', { checked: true }).count()).toBe(0);
  });

  it("undoes to the revision that is picked, with each one's outcome and a warning", async () => {
    const id = await given('tried');
    const user = await User.at(id);
    await user.choose('Undo');
    await sees(user.dialog, /Go back to v1\?.*v2 revision 2, aborted.*v1 revision 1, was stable/s);
    await user.page.getByRole('radio', { name: 'v2' }).check();
    await sees(user.dialog, /Go back to v2\?.*v2 was aborted the last time/s);
    await user.confirmed();
    expect(await recorded(id)).toMatchObject([{ summary: 'v2 requested as revision 4' }]);
  });

  it('says when a freeze will hold an undo, and whether its steps will run', async () => {
    const id = await given('tried');
    await site.bob.freezeNamespace(id.namespace, { reason: 'the sale' });
    const user = await User.at(id);
    await user.choose('Undo');
    await sees(
      user.dialog,
      /A freeze will hold it .*the sale.*steps will run: setWeight 25, pause/s,
    );
    const other = await User.at(await given('windowed'));
    await other.choose('Undo');
    await sees(other.dialog, /skips the steps/);
  });

  it('shows the pause of an aborted rollout, and offers no promotion there', async () => {
    const id = await given('canary');
    for (const verb of ['pause', 'abort']) await site.bob.command(id, verb, {});
    const user = await User.at(id);
    expect(await user.offered()).not.toContain('Promote');
    await sees(user.region('Status'), /RolloutAborted.*is paused/s);
    await user.choose('Resume');
    await sees(user.dialog, /v2 stays aborted/);
    await sees((await User.at(`/?search=${id.namespace}/`)).main, /Degraded paused/);
  });

  it.each([
    ['view', []],
    ['deploy', ['Pause', 'Abort', 'Rollback', 'Undo', 'Set image', 'Restart']],
    ['approve', ['Promote', 'Pause', 'Abort', 'Rollback', 'Freeze']],
  ])('is offered as the role %s allows', async (role, actions) => {
    const id = await given('canary');
    const grants = [
      { role, namespace: id.namespace },
      { role: 'admin', namespace: 'other' },
    ];
    const user = await User.at(id, {
      token: (await site.bob.issueToken({ name: role, grants })).secret,
    });
    await user.region('Revisions').waitFor();
    expect(await user.actions.getByRole('button').allInnerTexts()).toEqual(actions);
  });
});

describe('a dialog that is left open', () => {
  const STATUS = /\/v1\/.*\/store\?$/;

  it("notices a colleague's release, and sends nothing until it is reviewed", async () => {
    const id = await given('tried');
    const user = await User.at(id);
    await user.choose('Undo', 'kept through the review');
    await site.bob.command(id, 'set-image', image('v4'));
    await user.glance();
    await sees(user.dialog, /The rollout has moved on/);
    await user.page.keyboard.press('Control+Enter');
    await user.button('Review it as it is now').click();
    await sees(user.dialog, /Go back to v3\?.*The release of v4 is withdrawn/s);
    expect(await recorded(id)).toEqual([]);
    await user.confirmed();
    expect((await recorded(id)).at(-1)).toMatchObject({ reason: 'kept through the review' });
  });

  it('is refused by the server, if the page has not noticed', async () => {
    const id = await given('canary');
    const user = await User.at(id);
    const actions = await user.offered();
    await user.hold(STATUS);
    await site.bob.command(id, 'set-image', image('v3'));
    for (const action of actions) {
      await user.choose(action);
      if (action === 'Set image') await user.page.getByLabel('New image').fill('shop:v9');
      await user.confirm();
      await expect
        .poll(() => typesOf(id), { ...PATIENCE, message: action })
        .toEqual(actions.slice(0, actions.indexOf(action) + 1).map(() => 'CommandRefused'));
      await sees(user.dialog, /Refused/);
      await user.button('Cancel').click();
    }
    expect(actions).toHaveLength(8);
  });

  it('does not take a version to 100% that was aborted meanwhile', async () => {
    const id = await given('canary');
    const user = await User.at(id);
    await user.choose('Promote');
    await user.page.getByLabel('Skip all').check();
    await user.hold(STATUS);
    await site.bob.command(id, 'abort', {});
    await user.confirm();
    await expect.poll(() => typesOf(id), PATIENCE).toEqual(['CommandRefused']);
    await sees(user.dialog, /v2 goes to 100%.*Refused/s);
  });

  it.each([
    ['Abort', 'ReleaseAborted'],
    ['Rollback', 'RolledBack'],
    ['Freeze', 'RolloutFrozen'],
  ])('still sends %s when the same release has only gone on a step', async (action, type) => {
    const id = await given('canary');
    const user = await User.at(id);
    await user.choose(action);
    await site.bob.command(id, 'promote', {});
    await site.bob.command(id, 'scale', { replicas: 7 });
    await user.glance();
    await sees(user.region('Steps'), /step 3 of/);
    await user.confirmed();
    expect((await typesOf(id)).at(-1)).toBe(type);
  });
});

describe('sending', () => {
  it.each([
    ['was recorded', false, /“Freeze” on team-\d+\/store: new releases will wait/],
    ['was refused', true, /“Freeze” on \S+ was refused. The rollout has changed/],
  ])(
    'tells that a command %s after its dialog is closed and its page left',
    async (_, isLate, told) => {
      const id = await given('canary');
      const user = await User.at(id);
      await user.choose('Freeze');
      const release = await user.hold(/\/freeze$/);
      await user.confirm();
      await sees(user.dialog, /Sending…/);
      await user.page.keyboard.press('Escape');
      await user.page.getByRole('link', { name: 'Audit', exact: true }).click();
      if (isLate) await site.bob.command(id, 'pause', {});
      release();
      await sees(user.main, told);
    },
  );

  it('repeats a command whose reply was lost as it was, and never calls it refused', async () => {
    const id = await given('canary');
    const user = await User.at(id);
    await user.page.route('**/freeze', (route) => route.fetch().then(() => route.abort()), {
      times: 1,
    });
    await user.choose('Freeze', 'the first reason');
    await user.confirm();
    await sees(user.dialog, /may have been recorded/);
    expect(await user.page.getByLabel('Reason').isEditable()).toBe(false);
    const json = { status: 429, code: 'rate-limited', detail: 'too many requests' };
    await user.page.route(
      '**/freeze',
      (route) => route.fulfill({ status: 429, contentType: 'application/problem+json', json }),
      { times: 1 },
    );
    await user.confirm();
    await sees(user.dialog, /Too many requests. The command may have been recorded/);
    await user.confirmed();
    expect(await recorded(id)).toMatchObject([
      { type: 'RolloutFrozen', reason: 'the first reason' },
    ]);
  });

  it("has the API's limit for a reason in view, cuts nothing, and keeps line breaks", async () => {
    const id = await given('canary');
    const user = await User.at(id);
    const reason = `first line\nsecond line ${'x'.repeat(977)}`;
    await user.choose('Freeze', `${reason}x`);
    expect(await user.page.getByLabel('Reason').inputValue()).toHaveLength(1001);
    await sees(user.dialog, '1,001 of 1,000 characters. That is 1 too many.');
    await user.confirm();
    await user.page.getByLabel('Reason').fill(reason);
    await user.confirmed();
    expect(await recorded(id)).toMatchObject([{ reason }]);
    await sees(user.region('Status'), reason);
    await user.page.getByRole('link', { name: 'Audit log' }).click();
    await sees(user.page.getByRole('table'), reason);
  });
});
