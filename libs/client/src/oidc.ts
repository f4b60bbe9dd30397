// The authorization code flow with PKCE, for the console and `sluice login` alike.
import * as openid from 'openid-client';
import { ServerUnreachable } from './client';
import type { IdentityProvider } from './replies';

/** What has to be kept while the browser is at the provider. */
export interface Attempt {
  readonly provider: IdentityProvider;
  readonly pkceCodeVerifier: string;
  readonly expectedState: string;
  readonly expectedNonce: string;
}

export interface Login {
  readonly provider: IdentityProvider;
  /** The bearer token for Sluice. As with kubectl, it is this and not the access token, which may be opaque. */
  readonly idToken: string;
  readonly refreshToken: string | undefined;
  /** Both are epoch milliseconds on this machine's clock, which need not agree with the provider's. */
  readonly renewAt: number;
  readonly expiresAt: number;
}

/** The provider has said no, so only signing in again can help. */
export class SignInFailed extends Error {}

export class ProviderUnreachable extends ServerUnreachable {}

const TIMEOUT_SECONDS = 10;
const RENEW_EARLY_MS = 60_000;
/** The library's codes for silence, and for an error page such as a proxy's. */
const NO_ANSWER = [
  'OAUTH_TIMEOUT',
  'OAUTH_ABORT',
  'OAUTH_RESPONSE_IS_NOT_CONFORM',
  'OAUTH_RESPONSE_IS_NOT_JSON',
];

export async function beginSignIn(
  provider: IdentityProvider,
  redirectUri: string,
): Promise<{ url: URL; attempt: Attempt }> {
  const attempt = {
    provider,
    pkceCodeVerifier: openid.randomPKCECodeVerifier(),
    expectedState: openid.randomState(),
    expectedNonce: openid.randomNonce(),
  };
  const url = await withProvider(provider, async (config) =>
    openid.buildAuthorizationUrl(config, {
      ...provider.parameters,
      redirect_uri: redirectUri,
      scope: provider.scopes.join(' '),
      state: attempt.expectedState,
      nonce: attempt.expectedNonce,
      code_challenge: await openid.calculatePKCECodeChallenge(attempt.pkceCodeVerifier),
      code_challenge_method: 'S256',
    }),
  );
  return { url, attempt };
}

/** `callback` is the address that the provider has sent the browser back to. */
export function finishSignIn({ provider, ...checks }: Attempt, callback: URL): Promise<Login> {
  return withProvider(provider, async (config) =>
    loginFrom(provider, await openid.authorizationCodeGrant(config, callback, checks)),
  );
}

/**
 * The same login while it is fresh, or else a new one. Keep the result, and make no two calls at
 * once: a provider may end the login if it sees a refresh token twice.
 */
export async function renewed(login: Login): Promise<Login> {
  const { provider, refreshToken, renewAt, expiresAt } = login;
  if (Date.now() < (refreshToken ? renewAt : expiresAt)) return login;
  if (!refreshToken) throw new SignInFailed('the sign-in has expired');
  try {
    return await withProvider(provider, async (config) =>
      loginFrom(provider, await openid.refreshTokenGrant(config, refreshToken), refreshToken),
    );
  } catch (error) {
    if (error instanceof ProviderUnreachable && Date.now() < expiresAt) return login;
    throw error;
  }
}

/** Revokes the refresh token, where the provider can. The ID token is good until it expires. */
export function revoke({ provider, refreshToken }: Login): Promise<void> {
  return withProvider(provider, async (config) => {
    if (refreshToken && config.serverMetadata().revocation_endpoint)
      await openid.tokenRevocation(config, refreshToken, { token_type_hint: 'refresh_token' });
  });
}

/** Where a browser ends its session with the provider, if that has such a page. */
export function signOutUrl(
  { provider, idToken }: Login,
  returnTo: string,
): Promise<URL | undefined> {
  return withProvider(provider, async (config) => {
    if (!config.serverMetadata().end_session_endpoint) return undefined;
    const parameters = { id_token_hint: idToken, post_logout_redirect_uri: returnTo };
    return openid.buildEndSessionUrl(config, parameters);
  });
}

function loginFrom(
  provider: IdentityProvider,
  tokens: openid.TokenEndpointResponse & openid.TokenEndpointResponseHelpers,
  lastRefreshToken?: string,
): Login {
  const { id_token: idToken, refresh_token: refreshToken = lastRefreshToken } = tokens;
  const claims = tokens.claims();
  if (!idToken || !claims) throw new SignInFailed('the identity provider has sent no ID token');
  const lifetimeMs = (claims.exp - claims.iat) * 1000;
  const expiresAt = Date.now() + lifetimeMs;
  const renewAt = expiresAt - Math.min(RENEW_EARLY_MS, lifetimeMs / 2);
  return { provider, idToken, refreshToken, renewAt, expiresAt };
}

async function withProvider<Result>(
  { issuer, clientId }: IdentityProvider,
  use: (config: openid.Configuration) => Promise<Result>,
): Promise<Result> {
  const url = new URL(issuer);
  const isLocal =
    url.protocol === 'http:' && ['127.0.0.1', 'localhost', '[::1]'].includes(url.hostname);
  const options = {
    timeout: TIMEOUT_SECONDS,
    execute: isLocal ? [openid.allowInsecureRequests] : [],
  };
  try {
    return await use(await openid.discovery(url, clientId, undefined, openid.None(), options));
  } catch (error) {
    throw error instanceof SignInFailed ? error : failureOf(error, url.host);
  }
}

/** The library's own errors hold the provider's reply, with its tokens, so none is passed on. */
function failureOf(error: unknown, host: string): Error {
  if (
    error instanceof openid.AuthorizationResponseError ||
    (error instanceof openid.ResponseBodyError && error.status !== 429)
  ) {
    const why = error.error_description ?? error.error;
    return new SignInFailed(`the identity provider at ${host} has refused: ${why}`);
  }
  const isAnswer = error instanceof openid.ClientError && !NO_ANSWER.includes(error.code ?? '');
  if (!isAnswer) return new ProviderUnreachable(`the identity provider at ${host} does not answer`);
  const { message } = error.cause instanceof Error ? error.cause : error;
  return new SignInFailed(
    `the answer of the identity provider at ${host} is not valid: ${message}`,
  );
}
