// One browser, and one built server with the api role alone. With no worker, a rollout stays as a test left it.
import { SluiceClient } from '@sluice/client';
import { Database } from '@sluice/event-store';
import {
  ADMIN_TOKEN,
  Databases,
  launchChromium,
  makeTempFolder,
  SluiceServer,
  Teardown,
} from '@sluice/lab-real';
import { writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { CLIENT_ID, startProvider, type TestProvider } from './identity-provider';

export interface Site {
  readonly browser: Browser;
  readonly url: string;
  readonly database: Database;
  readonly provider: TestProvider;
  /** Of the admin ada, who sits at the console. She has only the default cluster. */
  readonly token: string;
  /** Of una, an admin of the cluster eu as well. */
  readonly globalToken: string;
  /** Her colleague, bob, an admin of every cluster. */
  readonly bob: SluiceClient;
  close(): Promise<void>;
}

export const PATIENCE = { timeout: 45_000, interval: 50 };
export const PHONE = { width: 360, height: 740 };
export const DESKTOP = { width: 1280, height: 800 };

export let site: Site;
/** Requests to other hosts, script errors, breaches of the policy, and dialogs that a script opened. */
export const surprises: string[] = [];

export async function startSite(chromium: string): Promise<void> {
  const { defer, close } = new Teardown();
  const [folder, databases, provider] = [
    makeTempFolder('sluice-console'),
    new Databases(),
    await startProvider(),
  ];
  defer(() => (folder.remove(), databases.remove(), provider.close()));
  const [browser] = await Promise.all([launchChromium(chromium), databases.prepare({})]);
  const postgres = await databases.start();
  defer(() => postgres.stop());
  const grants = [{ role: 'admin', namespace: '*' }] as const;
  const issuer = {
    issuer: provider.issuer,
    audience: 'sluice',
    nameClaim: 'email',
    signIn: { clientId: CLIENT_ID },
    rules: [{ claims: { groups: 'sre' }, grants }],
  };
  const config = join(folder.path, 'config.yaml');
  const kubeconfig = join(folder.path, 'kubeconfig');
  writeFileSync(kubeconfig, JSON.stringify(kubeconfigOf('eu', provider.issuer)));
  const clusters = [{ name: 'eu', namespaces: ['*'], kubeconfig, context: 'eu' }];
  writeFileSync(config, JSON.stringify({ oidc: [issuer], clusters }));
  const server = new SluiceServer({
    DATABASE_URL: postgres.url,
    KUBECONFIG: devNull,
    // It is never called, and must not be AWS.
    AWS_ENDPOINT_URL: provider.issuer,
    SLUICE_ROLES: 'api',
    SLUICE_CONFIG: config,
    SLUICE_RATE_LIMIT: '10000',
  });
  defer(() => server.stop());
  const url = await server.url;
  provider.admit(`${url}/`);
  const database = new Database(postgres.url);
  defer(() => database.close());
  defer(() => browser.close());
  const admin = new SluiceClient({ server: url, token: ADMIN_TOKEN });
  const tokenFor = async (name: string, cluster?: string): Promise<string> =>
    (await admin.issueToken({ name, grants: [{ ...grants[0], cluster }] })).secret;
  const bob = new SluiceClient({ server: url, token: await tokenFor('bob', '*') });
  const [token, globalToken] = [await tokenFor('ada'), await tokenFor('una', '*')];
  site = { browser, url, database, provider, bob, token, globalToken, close };
}

/** With no worker, the cluster need not be there. `server` only has to be one of the test's own. */
function kubeconfigOf(name: string, server: string): object {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name, user: { token: 'none' } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
}

/** It has a browser profile of its own, and may call only `url` and the identity provider. */
export async function newTab(...urls: string[]): Promise<Page> {
  const origins = [site.url, site.provider.issuer, ...urls];
  const tab = await site.browser.newPage({
    reducedMotion: 'reduce',
    locale: 'en-US',
    timezoneId: 'UTC',
    viewport: DESKTOP,
  });
  tab.setDefaultTimeout(PATIENCE.timeout);
  tab.on('request', (request) => {
    if (!origins.includes(new URL(request.url()).origin)) surprises.push(request.url());
  });
  tab.on('pageerror', (error) => surprises.push(error.message));
  tab.on('dialog', (dialog) => surprises.push(dialog.message()));
  tab.on('console', (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) surprises.push(message.text());
  });
  return tab;
}
