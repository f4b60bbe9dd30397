// The flow for a native app (RFC 8252): the provider sends the browser back to a port on loopback.
import type { IdentityProvider } from '@sluice/client';
import { beginSignIn, finishSignIn, type Login } from '@sluice/client/oidc';
import { messageOf } from '@sluice/util';
import { on, once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

const PATIENCE_MINUTES = 5;

/** `show` is given the address that the user has to open. */
export async function signInWithBrowser(
  provider: IdentityProvider,
  port: number,
  show: (url: URL) => void,
): Promise<Login> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening').catch((cause: unknown) => {
    throw new Error(`cannot listen on port ${port}; choose another with --port`, { cause });
  });
  try {
    const redirectUri = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;
    const { url, attempt } = await beginSignIn(provider, redirectUri);
    show(url);
    const [query, response] = await callbackTo(server, attempt.expectedState);
    try {
      const login = await finishSignIn(attempt, new URL(`${redirectUri}?${query}`));
      await answer(response, 200, 'You are signed in to Sluice. You can close this tab.');
      return login;
    } catch (error) {
      await answer(response, 400, `The sign-in has failed: ${messageOf(error)}`);
      throw error;
    }
  } finally {
    server.close().closeAllConnections();
  }
}

/** Any page can call this port, so a request without the `state` must not end the wait. */
async function callbackTo(server: Server, state: string): Promise<[string, ServerResponse]> {
  const signal = AbortSignal.timeout(PATIENCE_MINUTES * 60_000);
  const requests = on(server, 'request', { signal }) as AsyncIterable<
    [IncomingMessage, ServerResponse]
  >;
  try {
    for await (const [request, response] of requests) {
      const query = /^\/callback\?(.*)/.exec(request.url ?? '')?.[1] ?? '';
      if (new URLSearchParams(query).get('state') === state) return [query, response];
      void answer(response, 404, 'This is not the sign-in that "sluice login" is waiting for.');
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  throw new Error(`nobody has signed in within ${PATIENCE_MINUTES} minutes`);
}

/** Resolves when the text is sent, or the browser has left. */
async function answer(response: ServerResponse, status: number, text: string): Promise<void> {
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    'x-content-type-options': 'nosniff',
  };
  if (!response.closed) await once(response.writeHead(status, headers).end(text), 'close');
}
