import { builtFile, makeTempFolder } from '@sluice/lab-real';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CLIENT_ID, TOKEN_SECONDS } from '../support/identity-provider';
import { newTab, PATIENCE, site } from '../support/site';
import { sees, User } from '../support/user';

const post = async (path, fields) =>
  fetch(site.provider.issuer + path, {
    method: 'POST',
    body: new URLSearchParams({ client_id: CLIENT_ID, ...fields }),
  });
const canRenew = async ({ refreshToken }) =>
  (await post('/token', { grant_type: 'refresh_token', refresh_token: refreshToken })).ok;

async function signInAs(page, name) {
  await page.getByLabel('User').fill(name);
  await page.getByRole('button', { name: 'Continue' }).click();
}

describe('signing in', () => {
  const toProvider = ({ page }) => page.getByRole('button', { name: /^Sign in with/ }).click();
  const storedLogin = ({ page }) => page.evaluate('JSON.parse(sessionStorage["sluice-login"])');
  const nearExpiry = ({ page }) =>
    page.clock.setSystemTime(Date.now() + (TOKEN_SECONDS - 30) * 1000);

  async function signedIn(visiting) {
    const user = await visiting;
    await user.page.context().clearCookies();
    await toProvider(user);
    await signInAs(user.page, 'eve');
    await sees(user.page.getByRole('banner'), /eve@example.com.*admin everywhere/);
    return user;
  }

  it('takes a token that is pasted with "Bearer "', async () => {
    const { page } = await User.at('/', { token: '' });
    await page.getByLabel('token').fill(`Bearer ${site.token}`);
    await page.keyboard.press('Enter');
    await sees(page.getByRole('banner'), /ada/);
  });

  it('renews once for all calls, outlasts an outage of the provider, and ends when that says so', async () => {
    const user = await signedIn(User.withClockAt('/', ''));
    const first = await storedLogin(user);
    site.provider.grants.length = 0;
    await nearExpiry(user);
    // This view makes two calls at once.
    await user.page.evaluate('location.hash = "/rollouts/no/such?at=1"');
    await sees(user.main, /Not found/);
    const second = await storedLogin(user);
    expect(site.provider.grants).toEqual(['refresh_token']);
    expect(second.refreshToken).not.toBe(first.refreshToken);

    await user.page.route(`${site.provider.issuer}/**`, (route) => route.abort());
    await user.page.clock.setSystemTime(second.renewAt + 1000);
    await user.page.getByRole('link', { name: 'Audit' }).click();
    await sees(user.main, /TokenIssued/);
    await user.page.unrouteAll();

    await post('/token/revocation', { token: second.refreshToken });
    await user.button('Search').click();
    await sees(user.main, /Sign in.*identity provider at .* has refused/s);
    expect(await user.page.evaluate('sessionStorage.length')).toBe(0);
  });

  it('comes back to the view that was asked for, outlasts a reload, and signs out of the provider too', async () => {
    const user = await signedIn(User.at('/audit?actor=bob', { token: '' }));
    expect(user.page.url()).toBe(`${site.url}/#/audit?actor=bob`);
    await user.page.reload();
    await sees(user.page.getByRole('banner'), /eve@example.com/);
    const login = await storedLogin(user);
    await user.button('Sign out').click();
    await user.button('End my session').click();
    await toProvider(user);
    await user.page.getByLabel('User').waitFor();
    expect(await canRenew(login)).toBe(false);
  });

  it('says that the provider has refused, and takes no answer that it did not ask for', async () => {
    const user = await User.at('/', { token: '' });
    await toProvider(user);
    await user.button('Deny').click();
    await sees(user.page.getByRole('alert'), /has refused: access_denied/);
    await toProvider(user);
    await user.page.getByLabel('User').waitFor();
    await user.page.goto(
      `${site.url}/?${new URLSearchParams({ code: 'x', state: 'other', iss: site.provider.issuer })}`,
    );
    await sees(user.page.getByRole('alert'), /not valid.*state/);
    expect(user.page.url()).not.toContain('code');
  });
});

it('`sluice login` signs in, renews once for all processes, and `logout` revokes', async () => {
  const home = makeTempFolder('sluice-login');
  onTestFinished(() => home.remove());
  let printed = '';
  const sluice = (...args) =>
    new Promise((resolve) => {
      const options = {
        env: { XDG_CONFIG_HOME: home.path, SLUICE_SERVER: site.url },
        timeout: 100_000,
      };
      const child = execFile(
        process.execPath,
        [builtFile('cli.js'), ...args],
        options,
        (error, out, err) => resolve(error ? err : out),
      );
      child.stderr.on('data', (text) => (printed += text));
    });

  const login = sluice('login', '--no-browser', '--port', '0');
  await expect.poll(() => printed, PATIENCE).toMatch(/S256.*\n/);
  const address = new URL(/^ +(http\S+)/m.exec(printed)[1]);
  const callback = new URL(address.searchParams.get('redirect_uri'));
  expect((await fetch(`${callback}?code=x&state=other`)).status).toBe(404);
  const page = await newTab(callback.origin);
  onTestFinished(() => page.context().close());
  await page.goto(address.href);
  await signInAs(page, 'kim');
  await page.getByText('You are signed in').waitFor();
  expect(await login).toMatch(/^Signed in as kim@example.com .*admin/);

  const folder = join(home.path, 'sluice', 'logins');
  const file = join(folder, readdirSync(folder)[0]);
  const stored = () => JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...stored(), idToken: 'expired', renewAt: 0 }));
  site.provider.grants.length = 0;
  const kim = expect.stringMatching(/^kim@example.com/);
  expect(await Promise.all([sluice('whoami'), sluice('whoami')])).toEqual([kim, kim]);
  expect(site.provider.grants).toEqual(['refresh_token']);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const otherServer = `${site.url}/other`;
  expect(await sluice('whoami', '--server', otherServer)).toMatch(/send a token.*sluice login/s);

  const last = stored();
  expect(await sluice('logout')).toMatch(/^Signed out/);
  expect([readdirSync(folder), await canRenew(last)]).toEqual([[], false]);
});
