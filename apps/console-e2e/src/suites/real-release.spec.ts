// The console on the real world, with a worker. The tests are one story, and run in order.
import { addExamples, RealCluster } from '@sluice/lab-real';
import { Drill } from '@sluice/lab-real/testing';
import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { newTab, PATIENCE as patience } from '../support/site';
import { closeSharedTab, sees } from '../support/user';

const BRISK = { podStart: 200, ruleLag: 300, listenerSkew: 100, targetLag: 100, healthCheck: 200 };
const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

let cluster, drill, opening, examples, url, client, id, page;
const tokens = {};

const region = (name) => page.getByRole('region', { name, exact: true });
const button = (name, within = page) => within.getByRole('button', { name, exact: true });

async function ask(verb, reason) {
  await button(verb, page.getByRole('group', { name: 'Actions' })).click();
  await page.getByLabel('Reason').fill(reason);
}

async function openDrill() {
  cluster = await RealCluster.start();
  drill = await Drill.open(cluster, {});
  await drill.begin();
  [url, client, id] = [await drill.sluice.server.url, await drill.sluice.client(), drill.sluice.id];
  for (const [name, role] of Object.entries({ ada: 'admin', vic: 'view' }))
    tokens[name] = await client.issueToken({ name, grants: [{ role, namespace: id.namespace }] });
  await drill.judge.load.stop();
  await drill.play({ world: BRISK }, { deploy: 'v2' });
}

// That is mostly waiting, so it begins beside the suites that come first.
beforeAll(() => void (opening = openDrill()).catch(() => undefined));
afterAll(async () => {
  await Promise.allSettled([opening, examples]);
  await drill?.close();
  await cluster?.stop();
});

describe('a real release', () => {
  beforeAll(() => Promise.all([opening, closeSharedTab()]).then(() => undefined));
  afterAll(() => page?.context().close());

  it('is served to anyone under a strict policy, and opens no other path', async () => {
    const { headers } = await fetch(url);
    expect(headers.get('content-security-policy')).toMatch(
      /^default-src 'none'; script-src 'self';/,
    );
    expect((await fetch(`${url}/console/other.js`)).status).toBe(401);
    const authorization = `Bearer ${tokens.vic.secret}`;
    const unknown = await fetch(`${url}/v1/nothing`, { headers: { authorization } });
    expect(unknown.headers.get('content-type')).toContain('application/problem+json');
    expect(unknown.status).toBe(404);
  });

  it('signs in with a good token only, and searches the fleet', async () => {
    page = await newTab(url);
    await page.goto(url);
    await page.getByLabel('token').fill('wrong');
    await button('Sign in').click();
    await sees(page.getByRole('alert'), /token/);
    await page.getByLabel('token').fill(tokens.ada.secret);
    await page.keyboard.press('Enter');
    await sees(page.getByRole('banner'), /ada/);
    await page.getByRole('searchbox').fill('nothing-like-it');
    await button('Clear the filters').click();
    await page.getByRole('button', { name: '1 Paused' }).click();
    await sees(page.getByRole('table'), /shop.*Paused.*v1 → v2/s);
  });

  it('shows a supersession live, and lets no approval land on the newer image', async () => {
    await page.getByRole('link', { name: 'shop' }).click();
    // They come up beside the rest of the story, for its last test.
    examples = addExamples(drill.stage);
    await sees(region('Status'), /paused on v2/);
    await ask('Promote', 'v2 looks fine');
    // While AWS confirms nothing, the drain lasts for as long as the browser needs to see it.
    await drill.play({ world: { awsThrottled: true } }, { deploy: 'v3' });
    await sees(region('Status'), /draining v2: /);
    await sees(region('Revisions'), /v3\s+waiting.*v2.*0% written, 25% verified.*1\/1 pods ready/s);
    await drill.play({ world: { awsThrottled: false } });
    await sees(page.getByRole('dialog'), /Promote v2\?.*has moved on/s);
    expect(await button('Promote', page.getByRole('dialog')).isEnabled()).toBe(false);
    await page.keyboard.press('Escape');
    await sees(region('Status'), /paused on v3/);
    await sees(region('Releases'), /v3\s+running.*v2\s+superseded/s);
  });

  it('aborts a release once, though the first reply is lost', async () => {
    const loseReply = (route) => route.fetch().then(() => route.abort());
    await page.route('**/abort', loseReply, { times: 1 });
    await ask('Abort', MARKUP);
    await page.keyboard.press('Control+Enter');
    await sees(page.getByRole('alert'), /may have been recorded/);
    await page.keyboard.press('Enter');
    await page.getByText(/^“Abort” on \S+: aborting v3/).waitFor();
    await sees(region('Status'), /v3 is withdrawn/);
    await button('Retry').waitFor();
    expect((await drill.events()).filter(({ reason }) => reason === MARKUP)).toMatchObject([
      { type: 'ReleaseAborted', actor: expect.stringContaining('ada'), source: 'console' },
    ]);
  });

  it('scrubs back to the drain by keyboard, offers no action there, and returns', async () => {
    const events = await drill.events();
    const cut = events.find(({ type }) => type === 'ReleaseSuperseded').version;
    const drain = events.find(({ type, version }) => type === 'TrafficWritten' && version > cut);
    await page.getByRole('slider').press('Home');
    for (let stop = 1; stop < drain.version; stop++) await page.keyboard.press('ArrowRight');
    await expect.poll(() => page.url(), patience).toMatch(new RegExp(`at=${drain.version}$`));
    await page.reload();
    await sees(region('Status'), /Replay.*routes say 100% on v1/s);
    await sees(region('Revisions'), /v3\s+waiting.*v2.*0% written, 25% verified.*1 pod asked for/s);
    await region('Traffic').locator('.moment').waitFor();
    expect(await page.getByRole('group', { name: 'Actions' }).count()).toBe(0);
    await sees(region('Releases'), /compensation/);
    await button('Later mark').click();
    await sees(region('Status'), /Replay.*drained/s);
    await button('Back to live').click();
    await sees(region('Status'), /^RolloutAborted/);
  });

  it('does not hold a command back for when the network returns', async () => {
    await ask('Freeze', 'sent while offline');
    await page.context().setOffline(true);
    await page.keyboard.press('Control+Enter');
    await sees(page.getByRole('alert'), /does not answer/);
    await page.getByText('Reconnecting…', { exact: true }).waitFor();
    await page.context().setOffline(false);
    await page.getByText('Reconnecting…', { exact: true }).waitFor({ state: 'detached' });
    await page.keyboard.press('Escape');
    expect((await drill.events()).map(({ reason }) => reason)).not.toContain('sent while offline');
  });

  it('shows markup as text, and searches and exports the audit log', async () => {
    await ask('Freeze', MARKUP);
    await page.keyboard.press('Control+Enter');
    await sees(region('Status'), MARKUP);
    await client.command(id, 'set-image', { container: 'shop', image: 'shop:<b>v4' });
    await sees(region('Revisions'), /<b>v4\s+waiting/);
    expect(await page.locator('main b, main img').count()).toBe(0);
    await page.getByRole('link', { name: 'Audit log' }).click();
    await sees(page.getByRole('table'), /<b>v4 requested/);
    await page.getByLabel('Event type').fill('ReleaseAborted');
    await button('Search').click();
    await expect.poll(() => page.locator('tbody tr').count(), patience).toBe(1);
    await sees(page.getByRole('table'), MARKUP);
    expect(await page.locator('main b, main img').count()).toBe(0);
    const exported = async (label) => {
      const [file] = await Promise.all([page.waitForEvent('download'), button(label).click()]);
      return (await readFile(await file.path(), 'utf8')).trimEnd().split('\n');
    };
    expect((await exported('Download JSON Lines')).map(JSON.parse)).toMatchObject([
      { reason: MARKUP },
    ]);
    expect(await exported('Download CSV')).toEqual([
      expect.any(String),
      expect.stringContaining(MARKUP),
    ]);
  });

  it('takes a token out of the address, and lets a viewer on a phone look but not act', async () => {
    await page.goto(`${url}/#/rollouts/${id.namespace}/shop?token=${tokens.vic.secret}`);
    await page.setViewportSize({ width: 360, height: 740 });
    await sees(page.getByRole('main'), /You may view this rollout, but not change it.*Releases/s);
    expect(page.url()).toBe(`${url}/#/rollouts/${id.namespace}/shop`);
    const verbs = /Promote|Abort|Retry|Undo|freeze/i;
    expect(await page.getByRole('button', { name: verbs }).count()).toBe(0);
    await expect.poll(() => page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  });

  it('says when it is reconnecting, recovers, and returns to sign-in on a revocation', async () => {
    await page.context().setOffline(true);
    await sees(page.getByRole('main'), /Reconnecting.*Revisions/s);
    await page.context().setOffline(false);
    await page.getByText('Reconnecting…', { exact: true }).waitFor({ state: 'detached' });
    await client.revokeToken(tokens.vic.id);
    await button('Sign in').waitFor();
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });

  it('has the examples that `demo --keep` leaves running', async () => {
    await examples;
    await page.goto(`${url}/#/?token=${tokens.ada.secret}`);
    const row = (name) => page.getByRole('row').filter({ hasText: name });
    await sees(row('checkout'), /Paused.*v1 → v2.*About 50%/s);
    await sees(row('ranking'), /Experiment: Running/);
    await page.getByRole('link', { name: 'search' }).click();
    await sees(region('Analysis of v2'), /Failed.*http_requests_total\{hash="\w+"/s);
    await page.goto(`${url}/#/rollouts/${id.namespace}/cart`);
    await sees(page.getByRole('main'), /Paused.*Blue-green/s);
    await page.goto(`${url}/#/trains/payments`);
    await button('Approve').click();
    await page.getByLabel('Reason').fill('a test');
    await page.getByRole('dialog').getByRole('button', { name: 'Approve' }).click();
    await sees(region('Timeline'), /by ci.*front-end approved.*front-end started/s);
  });
});
