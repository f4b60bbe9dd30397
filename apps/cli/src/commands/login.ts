import { DEFAULT_PORT, SluiceClient, type IdentityProvider } from '@sluice/client';
import { messageOf } from '@sluice/util';
import type { Command } from 'commander';
import { spawn } from 'node:child_process';
import { LoginFile } from '../login-file';
import { refuseEmptyFlags, serverOf, wholeNumber, withAddress, type RemoteFlags } from '../remote';
import { print, printError } from '../terminal';
import { describeGrants } from './tokens';

interface LoginFlags extends RemoteFlags {
  readonly issuer?: string;
  readonly port: number;
  readonly browser: boolean;
}

const OPENERS: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

export function registerLogin(program: Command): void {
  const verb = (name: string, description: string): Command =>
    withAddress(program.command(name).description(description)).hook('preAction', refuseEmptyFlags);

  verb('login', "sign in with a browser, at the server's identity provider")
    .option('--issuer <url>', 'which provider, if the server has several')
    .option(
      '--port <port>',
      'on 127.0.0.1, for the browser to come back to',
      wholeNumber,
      DEFAULT_PORT + 1,
    )
    .option('--no-browser', 'only print the address to open')
    .action((_flags, command: Command) => login(command.optsWithGlobals()));

  verb('logout', 'forget the sign-in, and have its provider revoke it').action(
    (_flags, command: Command) => logout(serverOf(command.optsWithGlobals())),
  );
}

async function login(flags: LoginFlags): Promise<void> {
  const server = serverOf(flags);
  const provider = choose(await new SluiceClient({ server }).identityProviders(), flags.issuer);
  const { signInWithBrowser } = await import('../browser-sign-in');
  const signedIn = await signInWithBrowser(provider, flags.port, (url) => {
    printError(`To sign in to ${server}, open this address in a browser on this machine:`);
    printError(`  ${url.href}`);
    if (flags.browser) openBrowser(url);
  });
  const { name, grants } = await new SluiceClient({ server, token: signedIn.idToken }).whoami();
  await new LoginFile(server).save(signedIn);
  print(`Signed in as ${name}: ${describeGrants(grants) || 'no role'}`);
  if (!signedIn.refreshToken)
    printError(
      'warning: the provider has given no refresh token, so this sign-in cannot be renewed',
    );
  for (const variable of ['SLUICE_TOKEN', 'SLUICE_TOKEN_COMMAND'])
    if (process.env[variable]) printError(`warning: ${variable} is set, and is used in its place`);
}

async function logout(server: string): Promise<void> {
  const file = new LoginFile(server);
  if (!file.exists) return print(`You are not signed in to ${server}.`);
  const login = await file.remove();
  const { revoke } = await import('@sluice/client/oidc');
  try {
    if (login) await revoke(login);
  } catch (cause) {
    throw new Error(`the sign-in is forgotten here, but not revoked: ${messageOf(cause)}`, {
      cause,
    });
  }
  print(`Signed out of ${server}.`);
}

function choose(providers: readonly IdentityProvider[], issuer?: string): IdentityProvider {
  if (providers.length === 0)
    throw new Error('the server has no OIDC issuer with "signIn"; put a token in SLUICE_TOKEN');
  const [only, other] = providers.filter((each) => each.issuer === (issuer ?? each.issuer));
  if (only && !other) return only;
  throw new Error(`--issuer must be one of ${providers.map((each) => each.issuer).join(', ')}`);
}

/** The address has been printed, so it is no failure if there is no browser. */
function openBrowser(url: URL): void {
  const { BROWSER } = process.env;
  const [program = 'xdg-open', ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  spawn(program, [...args, url.href], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}
