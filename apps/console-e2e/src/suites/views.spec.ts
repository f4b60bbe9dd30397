import { describe, expect, it } from 'vitest';
import { given, givenShadowReport, QUERY } from '../support/histories';
import { site } from '../support/site';
import { pathOf, sees, User } from '../support/user';

describe('the view of', () => {
  it("an experiment has each template's traffic and pods, live and in a replay", async () => {
    const id = await given('experiment');
    const user = await User.at(id);
    await sees(
      user.region('Experiment'),
      /Running.*baseline.*shop:v1.*10% verified.*1\/1 pods ready.*candidate.*shop:v2.*20% verified/s,
    );
    const [{ version }] = (await site.bob.audit({ ...id, type: 'ExperimentStarted' })).items;
    await user.page.goto(`${site.url}/#${pathOf(id)}?at=${version}`);
    await sees(user.region('Experiment'), /Pending.*baseline.* 0% verified.*asked for/s);
  });

  it('a blue-green says which revision is active, and that a promotion switches all traffic', async () => {
    const user = await User.at(await given('blueGreen'));
    await sees(
      user.region('Revisions'),
      /v2\s+preview.*preview Service shop-preview.*v1\s+stable\s+active.*active Service shop-active/s,
    );
    await sees(user.region('Steps'), 'scale up the preview');
    await user.region('Releases').waitFor();
    expect(await user.region('Traffic').count()).toBe(0);
    await user.choose('Promote');
    await sees(user.dialog, 'ready, the active Service switches all traffic to v2 at once.');
  });

  it('a failed analysis has its query as it was sent, and not before then', async () => {
    const id = await given('failed');
    const user = await User.at(id);
    await sees(user.region('Analysis of v2'), /Failed.*0.31.*as it was sent/s);
    expect(await user.page.getByRole('figure').locator('pre').innerText()).toBe(QUERY);
    await sees(user.region('Status'), /Aborted by sluice/);
    const [{ version }] = (await site.bob.audit({ ...id, type: 'AnalysisStarted' })).items;
    await user.page.goto(`${site.url}/#${pathOf(id)}?at=${version}`);
    await sees(user.region('Analysis of v2'), /Not measured yet.\s*$/);
  });

  it('the shadow report ranks Rollouts, and tells when requests could fail and what was not seen', async () => {
    const user = await User.at('/shadow');
    await sees(user.main, /Shadow mode has never run here/);
    await givenShadowReport();
    await user.glance();
    await sees(user.page.getByRole('table'), /pay.*70 s.*2 releases: 1 at risk.*cart.*0.0 s/s);
    await sees(
      user.region('Coverage'),
      /Times that were not watched.*for 8.0 s: shadow mode was not running/s,
    );
    await user.page.getByRole('link', { name: 'pay' }).click();
    await sees(
      user.main,
      /at risk.*for 70 s: shop-canary had 25% of the requests through Ingress shop, and no healthy pod.*clean/s,
    );
  });
});
