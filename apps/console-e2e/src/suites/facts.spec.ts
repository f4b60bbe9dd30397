import { describe, expect, it } from 'vitest';
import { given, image } from '../support/histories';
import { PATIENCE, site } from '../support/site';
import { pathOf, sees, User } from '../support/user';

const lastEvent = async (id, filter) => (await site.bob.audit({ ...id, ...filter })).items[0];

describe('a replay', () => {
  it('plots the releases of its moment, however many are newer', async () => {
    const id = await given('long');
    const { version } = await lastEvent(id, { type: 'ReleasePromoted', image: 'shop:v2' });
    const user = await User.at(`${pathOf(id)}?at=${version}`);
    await sees(user.region('Status'), /v2 promoted/);
    const plotted = () => user.region('Traffic').locator('.name').allTextContents();
    await user.region('Traffic').locator('.name').first().waitFor();
    expect(await plotted()).toContain('v2');
    await sees(user.region('Releases'), /v2 promoted to stable/);
    await user.button('Back to live').click();
    await expect.poll(plotted, PATIENCE).toEqual(['v11', 'v12', 'v13']);
  });

  it('shows nothing live while it loads', async () => {
    const user = await User.at(await given('canary'));
    await user.page.getByRole('slider').waitFor();
    const release = await user.hold(/\/replay/);
    await user.page.getByRole('slider').press('Home');
    await sees(user.region('History'), /Replay/);
    expect(await user.main.innerText()).not.toMatch(/v2/);
    release();
    await sees(user.region('Status'), /Replay.*rollout created/s);
  });

  it('goes to a time, and says so if it cannot read the moment', async () => {
    const id = await given('tried');
    const { at, version } = await lastEvent(id, { type: 'ReleasePromoted', image: 'shop:v1' });
    const user = await User.at(`${pathOf(id)}?at=${at.replace('Z', '+00:00')}`);
    await sees(user.region('Status'), /Replay/);
    await sees(user.region('Revisions'), /^Revisions\s+v1\s+stable/);
    expect(Number(await user.page.getByRole('slider').inputValue())).toBeGreaterThanOrEqual(
      version,
    );
    await user.page.goto(`${site.url}/#${pathOf(id)}?at=yesterday`);
    await sees(user.page.getByRole('alert'), /must be a version, or a time/);
    expect(await user.actions.count()).toBe(0);
    await user.button('Show it as it is now').click();
    await sees(user.region('Status'), /^v3 serves/);
  });

  it('of a denied command is of the time when it was denied', async () => {
    const id = await given('canary');
    const { secret } = await site.bob.issueToken({
      name: 'vic',
      grants: [{ role: 'view', namespace: id.namespace }],
    });
    await fetch(`${site.url}/v1/namespaces/${id.namespace}/rollouts/store/abort`, {
      method: 'POST',
      headers: { authorization: `Bearer ${secret}` },
    });
    const user = await User.at(`/audit?namespace=${id.namespace}&type=CommandDenied`);
    await user.page.getByRole('link', { name: 'store' }).click();
    await sees(user.region('Revisions'), /v2\s+canary.*25% verified/s);
    await sees(user.region('Status'), /Replay/);
  });

  it('has the history of a rollout that was removed', async () => {
    const user = await User.at(await given('removed'));
    await sees(user.region('Status'), /no longer manages this rollout/);
    await sees(user.region('Releases'), /v2 promoted.*v1 promoted/s);
    await user.page.getByRole('slider').press('Home');
    await sees(user.region('Status'), /Replay.*rollout created/s);
    await sees((await User.at('/rollouts/no/such')).main, /Not found/);
  });
});

describe('a rollout', () => {
  it('has delivery figures that count what its list of releases has', async () => {
    const id = await given('undone');
    for (const tag of ['v4', 'v5']) await site.bob.command(id, 'set-image', image(tag));
    await site.bob.command(id, 'abort', {});
    const user = await User.at(id);
    await sees(user.region('Delivery'), '3 promoted, 1 aborted, 1 superseded, 2 rolled back');
    const outcomes = await user.region('Releases').locator('summary > .badge').allInnerTexts();
    expect(outcomes.join()).toBe(
      'aborted,superseded,rolled back,promoted,rolled back,promoted,promoted',
    );
  });

  it('says who promoted and who aborted a release, and why', async () => {
    const id = await given('canary');
    await site.bob.command(id, 'promote', { reason: 'looks fine' });
    await site.bob.command(id, 'abort', { reason: 'checkout is slow' });
    const user = await User.at(id);
    await sees(user.region('Status'), /Aborted by bob .*checkout is slow/);
    await sees(
      user.region('Releases'),
      /Requested by lab\s+Promoted by bob .*looks fine\s+Aborted by bob .*checkout is slow/,
    );
  });

  it('names a version by what changed', async () => {
    const id = await given('sidecar');
    const user = await User.at(`/?search=${id.namespace}/`);
    await sees(user.page.getByRole('table'), 'v1 → v2');
    await site.bob.command(id, 'set-image', { container: 'envoy', image: 'envoy:1.31' });
    await user.page.getByRole('link', { name: 'store' }).click();
    await sees(
      user.region('Releases'),
      /envoy 1.31 waiting.*v2 superseded.*v2 requested.*v1 promoted/s,
    );
  });

  it('has a share for a canary with no router', async () => {
    const id = await given('sidecar');
    const user = await User.at(`/?search=${id.namespace}/`);
    await sees(user.page.getByRole('table'), /About 25% on/);
    await user.page.getByRole('link', { name: 'store' }).click();
    await sees(user.region('Revisions'), /canary.*About 25%.*stable.*About 75%/s);
  });

  it('says how long a drain took', async () => {
    const id = await given('tried');
    const { entries } = (await site.bob.releases(id)).items[1];
    const [emptied, drained] = ['TrafficShifted', 'TrafficSettled'].map((type) =>
      Date.parse(entries.findLast((entry) => entry.type === type).at),
    );
    const user = await User.at(id);
    await sees(
      user.region('Releases'),
      new RegExp(`v2 aborted .*drained in ${((drained - emptied) / 1000).toFixed(1)} s`),
    );
  });

  it('is polled only while in view, and stops looking live within four seconds of a server that hangs', async () => {
    const user = await User.withClockAt(await given('canary'));
    await sees(user.region('History'), /Live/);
    const { page } = user;
    async function pollsIn(seconds, visibility) {
      await page.evaluate(
        `Object.defineProperty(document, 'visibilityState', { value: '${visibility}', configurable: true })`,
      );
      await page.evaluate('window.polls = 0');
      for (let step = 0; step < seconds * 4; step++) await page.clock.runFor(250);
      return page.evaluate('polls');
    }
    await page.evaluate(
      '{ const real = fetch; window.fetch = (...call) => (window.polls++, real(...call)); } undefined',
    );
    await user.region('Delivery').waitFor();
    await page.clock.pauseAt(Date.now() + 10_000);
    expect(await pollsIn(3, 'hidden')).toBe(0);
    const release = await user.hold(/\/v1\//);
    expect(await pollsIn(4, 'visible')).toBe(1);
    expect(await user.main.innerText()).toMatch(/Reconnecting.*Offline/s);
    release();
    await user.page.clock.resume();
    await sees(user.region('History'), /Live/);
  });
});
