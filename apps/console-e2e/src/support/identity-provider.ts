// The real oidc-provider, on loopback. Its pages are replaced, since its own load a font from another host.
import { serveOnLoopback } from '@sluice/lab-real';
import { generateKeyPairSync } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import Provider from 'oidc-provider';

export const CLIENT_ID = 'sluice-people';
export const TOKEN_SECONDS = 3600;

export interface TestProvider {
  readonly issuer: string;
  /** The type of each grant that it has made. */
  readonly grants: string[];
  /** It has to listen before Sluice starts, and learns Sluice's address afterwards. */
  admit(consoleUrl: string): void;
  close(): Promise<void>;
}

const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
  <form><label>User <input name="user"></label><button>Continue</button><button name="deny" value="1">Deny</button></form>`;

export async function startProvider(): Promise<TestProvider> {
  const server = createServer();
  const { url: issuer, close } = await serveOnLoopback(server);
  const grants: string[] = [];
  function admit(consoleUrl: string): void {
    const provider = new Provider(issuer, configurationFor(consoleUrl));
    provider.on('grant.success', ({ oidc }) => grants.push(oidc.params['grant_type'] ?? ''));
    const handle = provider.callback();
    server.on('request', (request, response) => {
      if (request.url?.startsWith('/interaction/')) void interact(provider, request, response);
      else handle(request, response);
    });
  }
  return { issuer, grants, admit, close };
}

function configurationFor(consoleUrl: string): object {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const lasting = 'AccessToken IdToken Interaction Session Grant RefreshToken'.split(' ');
  return {
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['for tests'] },
    // As a public client's, its requests need PKCE, and each of its refresh tokens is good once.
    clients: [
      {
        client_id: CLIENT_ID,
        application_type: 'native',
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: [consoleUrl, 'http://127.0.0.1/callback'],
        post_logout_redirect_uris: [consoleUrl],
      },
    ],
    clientBasedCORS: () => true,
    conformIdTokenClaims: false,
    claims: { openid: ['sub'], email: ['email'], profile: ['groups'] },
    findAccount: (_context: unknown, sub: string) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: ['sre'] }),
    }),
    ttl: Object.fromEntries(lasting.map((each) => [each, TOKEN_SECONDS])),
    renderError: (context: { body: string }, { error }: { error: string }) =>
      void (context.body = error),
    features: {
      devInteractions: { enabled: false },
      revocation: { enabled: true },
      rpInitiatedLogout: {
        logoutSource: (context: { body: string }, form: string) =>
          void (context.body = `<!doctype html>${form}<button form="op.logoutForm" name="logout" value="yes">End my session</button>`),
      },
    },
  };
}

/** It asks who is there, unless it has a session, and consents for them. */
async function interact(
  provider: Provider,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { session, params } = await provider.interactionDetails(request, response);
  const query = new URLSearchParams(request.url?.split('?')[1]);
  if (query.has('deny'))
    return provider.interactionFinished(request, response, { error: 'access_denied' });
  const accountId = session?.accountId ?? query.get('user');
  if (!accountId)
    return void response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}
