import { describe, expect, it } from 'vitest';
import { image } from '../support/histories';
import { site } from '../support/site';
import { givenTrain, passOver } from '../support/trains';
import { pathOf, sees, User } from '../support/user';

const stageOf = ({ page }, name) => page.getByRole('listitem', { name: `Stage ${name}` });

describe('a train', () => {
  it('is listed, drawn as its stages, let past its gates, and replayed', async () => {
    const { name, production } = await givenTrain();
    const user = await User.at('/trains', { token: site.globalToken });
    const row = user.page.getByRole('row').filter({ hasText: name });
    await sees(row, /2 stages.*Running\s+Held.*production is held.*shop:v3/s);
    await row.getByRole('link').click();
    const stage = stageOf(user, 'production');
    await sees(stageOf(user, 'staging'), /Complete.*Unchanged/s);
    await sees(stage, /Held.*sign-off.*soaked.*Pending/s);
    expect(await stage.getByRole('link').getAttribute('href')).toBe(`#${pathOf(production)}`);

    await user.choose('Override', 'it cannot wait', stage);
    await user.page.getByLabel('Pass without the approvals').check();
    await sees(user.dialog, `takes ${image('v3').image} to eu:${name}/store`);
    await user.confirmed();
    await passOver(name);
    await user.glance();
    await sees(stage, /Running.*Releasing/s);
    const timeline = user.region('Timeline');
    await sees(timeline, /by bob.*the spring release.*by una.*it cannot wait.*production started/s);

    await timeline
      .getByRole('listitem')
      .filter({ hasText: 'is held' })
      .first()
      .getByRole('button')
      .click();
    await sees(user.region('Status'), /Replay.*production is held/s);
    await sees(stage, /Held.*Pending/s);
    expect(await user.actions.count()).toBe(0);
    await user.page.getByRole('slider').press('Home');
    await sees(user.main, /Queued.*run 1 requested/s);
    await user.button('Back to live').click();
    await sees(stage, /Running.*Releasing/s);
  });

  it('is run and aborted, in dialogs that notice when it has moved on', async () => {
    const { name } = await givenTrain();
    const user = await User.at(`/trains/${name}`, { token: site.globalToken });
    await user.choose('Run');
    await user.page.getByLabel('Images').fill(image('v5').image);
    await sees(user.dialog, /staging and production, in that order.*It supersedes run 1,/s);
    await site.bob.runTrain(name, { images: [image('v4').image] });
    await passOver(name);
    await user.glance();
    await user.button('Review it as it is now').click();
    await sees(user.dialog, 'It supersedes run 2,');
    await user.button('Cancel').click();

    await user.choose('Abort');
    await sees(user.dialog, /Abort run 2\?.*aborted on train-\d+\/store.*is rolled back/s);
    await user.page.getByLabel('Leave what it has promoted').check();
    await user.confirmed();
    await sees(user.region('Timeline'), /run 2 stops.*what it has promoted stays/);

    await user.choose('Run');
    await user.page.getByLabel('Images').fill(image('v5').image);
    await sees(user.dialog, 'It starts when run 2 has ended.');
    await user.confirmed();
    await sees(user.region('Runs'), /Run 3\s+Queued.*shop:v5.*by una.*Run 1\s+Superseded/s);
    await user.page.getByRole('link', { name: 'Run 1' }).click();
    await sees(user.region('Status'), 'Run 1: run 2 has superseded it');

    await user.page.goto(`${site.url}/#/audit?cluster=*&type=RunRequested`);
    const row = user.page.getByRole('row').filter({ hasText: `${name}: run 1 requested` });
    await row.getByRole('link', { name, exact: true }).click();
    await sees(user.region('Status'), /Replay.*Run 1: run 1 requested/s);
  });

  it("is linked from a member's page, whose dialogs say when they would stop its run", async () => {
    const { name, staging, production } = await givenTrain();
    const past = { stage: 'production', reason: 'a test', approvals: true };
    await site.bob.commandRun(name, 1, 'override', past);
    await passOver(name);
    const stops = `This stops run 1 of the train ${name}. Its other members in mid-release are aborted, and those that it has promoted are rolled back.`;
    const grants = [{ role: 'deploy', cluster: 'eu', namespace: name }];
    const { secret: token } = await site.bob.issueToken({ name: 'dan', grants });
    const member = await User.at(production, { token });
    for (const action of ['Abort', 'Rollback', 'Undo', 'Set image']) {
      await member.button(action, member.actions).click();
      await sees(member.dialog, stops);
      await member.button('Cancel').click();
    }

    // The run has left this one alone, so it does not mind what becomes of it.
    const user = await User.at(staging, { token: site.globalToken });
    await user.choose('Rollback');
    expect(await user.dialog.innerText()).not.toContain('stops run');
    await user.button('Cancel').click();
    await user
      .region('Status')
      .getByRole('link', { name: `run 1 of the train ${name}` })
      .click();
    await sees(user.region('Status'), 'Run 1: production is releasing');
  });

  it('says that it is held, and names the freezes of its members', async () => {
    const { name, staging, production } = await givenTrain();
    await site.bob.freezeNamespace(staging.namespace, { reason: 'the sale' });
    await site.bob.command(production, 'freeze', { reason: 'the audit' });
    const user = await User.at(`/trains/${name}`, { token: site.globalToken });
    await sees(stageOf(user, 'staging'), /frozen.*store waits: the sale$/s);
    await sees(stageOf(user, 'production'), /frozen.*store waits: the audit$/s);
    await sees(user.main, new RegExp(`${name}\\s+Running\\s+Held`));
    await user.choose('Run');
    await sees(
      user.dialog,
      `A freeze holds ${name}/store and eu:${name}/store: “the sale” and “the audit”.`,
    );
  });

  it('offers only what the roles for its members allow', async () => {
    const { name } = await givenTrain();
    const grants = [
      { role: 'view', namespace: name },
      { role: 'approve', cluster: 'eu', namespace: name },
    ];
    const { secret: token } = await site.bob.issueToken({ name: 'ann', grants });
    const user = await User.at(`/trains/${name}`, { token });
    await user.choose('Override', 'a test', stageOf(user, 'production'));
    expect(await user.dialog.getByRole('checkbox').count()).toBe(0);
    expect(await user.actions.locator('button').count()).toBe(0);
  });
});
