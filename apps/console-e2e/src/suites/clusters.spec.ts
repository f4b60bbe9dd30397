import { ShadowStore } from '@sluice/shadow';
import { releaseRecord } from '@sluice/shadow/testing';
import { beforeAll, describe, expect, it } from 'vitest';
import { given, givenShadowReport } from '../support/histories';
import { site } from '../support/site';
import { sees, User } from '../support/user';

describe('with several clusters', () => {
  let home, abroad;
  beforeAll(async () => {
    [home, abroad] = [await given('tried', 'twin'), await given('canary', 'eu:twin')];
  });
  const una = (place) => User.at(place, { token: site.globalToken });
  const cluster = ({ page }) => page.getByRole('combobox', { name: 'Cluster' });

  it("a notification's link opens that cluster's rollout, and a command goes to it alone", async () => {
    const user = await una('/rollouts/eu:twin/store');
    await sees(user.main, /eu:twin.*Paused.*1 promoted, 0 aborted/s);
    await user.choose('Freeze');
    await sees(user.dialog, 'eu:twin/store');
    await user.confirmed();
    expect((await site.bob.status(abroad)).freeze).toBeDefined();
    expect((await site.bob.status(home)).freeze).toBeUndefined();

    await user.page.getByRole('link', { name: 'Audit log' }).click();
    await sees(user.page.getByRole('row').nth(1), /eu:twin.*RolloutFrozen/s);
    await user.page.goto(`${site.url}/#/rollouts/twin/store`);
    await sees(user.region('Status'), 'v3 serves');
  });

  it('a grant gives buttons only in its own cluster', async () => {
    const grants = [
      { role: 'admin', namespace: '*' },
      { role: 'view', cluster: 'eu', namespace: 'twin' },
    ];
    const { secret: token } = await site.bob.issueToken({ name: 'vic', grants });
    const user = await User.at(abroad, { token });
    await sees(user.main, 'You may view this rollout, but not change it.');
    await sees(user.page.getByRole('banner'), 'admin in the cluster default, view in eu:twin');
  });

  it('the fleet, the audit and the shadow report show all of them, or one', async () => {
    await givenShadowReport();
    const store = new ShadowStore(site.database).of('eu');
    await store.acquire('test');
    await store.save('test', {
      releases: [releaseRecord('argo/tax', 5)],
      gaps: [],
      judgedUntil: Date.now(),
    });
    const user = await una('/?search=twin/');
    const table = user.page.getByRole('table');
    await sees(table, /eu:twin.*\stwin\s/s);
    await cluster(user).selectOption('default');
    await sees(table, /^(?!.*eu:twin).*twin/s);

    await user.page.getByRole('link', { name: 'Audit' }).click();
    await user.page.getByLabel('Namespace').fill('twin');
    await user.button('Search').click();
    await sees(table, /eu:twin.*\stwin\s/s);
    await user.page.getByLabel('Rollout', { exact: true }).fill('default:twin/store');
    await user.button('Search').click();
    await sees(table, /^(?!.*eu:twin).*twin/s);

    await user.page.getByRole('link', { name: 'Shadow' }).click();
    await sees(user.main, /Cluster default.*pay.*Cluster eu.*tax\s+eu:argo/s);
    await user.page.getByRole('link', { name: 'tax' }).click();
    await sees(user.main, /eu:argo.*at risk/s);
  });

  it('each has its counts and its delivery figures', async () => {
    const user = await una('/clusters');
    await sees(user.region('eu'), /All namespaces.*1 Paused.*0 Healthy.*1 promoted, 0 aborted/s);
    await user.region('eu').getByRole('link', { name: '1 Paused' }).click();
    await sees(user.page.getByRole('table'), /eu:twin/);
    expect(await cluster(user).inputValue()).toBe('eu');
  });

  it('someone who has only the default one is not told of any', async () => {
    const user = await User.at('/?search=twin/');
    await sees(user.page.getByRole('table'), 'twin');
    expect(await user.page.locator('body').innerText()).not.toMatch(/cluster|eu:/i);
  });
});
