// The trips to the identity provider and back.
import type { IdentityProvider } from '@sluice/client';
import {
  beginSignIn,
  finishSignIn,
  revoke,
  SignInFailed,
  signOutUrl,
  type Attempt,
  type Login,
} from '@sluice/client/oidc';

const KEY = 'sluice-attempt';

interface Trip {
  readonly attempt: Attempt;
  /** The view that was asked for. */
  readonly fragment: string;
}

const home = (): string => location.origin + location.pathname;

export async function leaveToSignIn(provider: IdentityProvider): Promise<void> {
  // Browsers give no other page the hash function that PKCE needs.
  if (!isSecureContext)
    throw new SignInFailed('the console must be opened over HTTPS to sign in this way');
  const { url, attempt } = await beginSignIn(provider, home());
  sessionStorage.setItem(KEY, JSON.stringify({ attempt, fragment: location.hash } satisfies Trip));
  location.assign(url);
}

/** If the provider has just sent the browser here. Its code is taken out of the address at once. */
export function loginOnReturn(): Promise<Login> | undefined {
  const callback = new URL(location.href);
  if (!callback.searchParams.has('state')) return undefined;
  const trip = JSON.parse(sessionStorage.getItem(KEY) ?? 'null') as Trip | null;
  sessionStorage.removeItem(KEY);
  history.replaceState(null, '', home() + (trip?.fragment ?? location.hash));
  return trip ? finishSignIn(trip.attempt, callback) : undefined;
}

/** Or the next person at this browser would be signed in by one click. */
export async function leaveToSignOut(login: Login): Promise<void> {
  const url = await signOutUrl(login, home());
  // Some providers let no web page revoke a token. Their own page then ends the session all the same.
  await revoke(login).catch((error: unknown) => {
    if (!url) throw error;
  });
  if (url) location.assign(url);
}
