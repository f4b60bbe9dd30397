import type { IdentityProvider } from '@sluice/client';
import type { Login } from '@sluice/client/oidc';
import { useEffect, useState } from 'preact/hooks';
import { asError, isPassing, RETRY_MS } from '../errors';
import { createQueryClient } from '../query-client';
import { connect, type Session } from '../session';
import { Credentials } from './credentials';
import { leaveToSignIn, leaveToSignOut, loginOnReturn } from './redirects';

export interface Signing {
  readonly session?: Session;
  /** Credentials are being tried, or a provider's are on their way. */
  readonly isBusy: boolean;
  /** Why the last credentials did not work, or work no longer. */
  readonly error?: Error;
  readonly signIn: (token: string) => void;
  readonly signInAt: (provider: IdentityProvider) => void;
}

interface State extends Pick<Signing, 'session' | 'error'> {
  readonly credentials?: Credentials;
  readonly arriving?: Promise<Login>;
}

export function useSignIn(): Signing {
  const [state, setState] = useState<State>(() => {
    const arriving = loginOnReturn();
    // It may fail before the effect that shows why has run, and would count as unhandled.
    arriving?.catch(() => undefined);
    return arriving ? { arriving } : { credentials: Credentials.stored() };
  });
  const { credentials, arriving, session, error } = state;
  const fail = (thrown: unknown): void => setState({ error: asError(thrown) });

  async function attempt(credentials: Credentials): Promise<State> {
    const end = (cause?: Error): void => {
      credentials.forget();
      setState({ error: cause });
    };
    const signOut = (): void => {
      end();
      if (credentials.login) leaveToSignOut(credentials.login).catch(failToSignOut);
    };
    try {
      const client = connect(credentials.token);
      const [principal, clusters] = await Promise.all([client.whoami(), client.clusters()]);
      return {
        credentials,
        session: { client, queryClient: createQueryClient(end), principal, clusters, signOut },
      };
    } catch (thrown) {
      const error = asError(thrown);
      // A server that is away has said nothing against the token.
      return isPassing(error) ? { credentials, error } : { error };
    }
  }

  function failToSignOut(thrown: unknown): void {
    fail(new Error(`You are signed out of Sluice alone, since ${asError(thrown).message}`));
  }

  useEffect(() => {
    arriving?.then((login) => setState({ credentials: new Credentials(login) }), fail);
    if (!credentials || session) return undefined;
    let isWanted = true;
    const settle = (next: State): void => {
      if (!isWanted) return;
      if (next.credentials) credentials.keep();
      else credentials.forget();
      setState(next);
    };
    const timer = setTimeout(() => void attempt(credentials).then(settle), error ? RETRY_MS : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [state]);

  return {
    session,
    error,
    isBusy: Boolean(credentials ?? arriving) && !session,
    signIn: (token) => setState({ credentials: new Credentials(token) }),
    signInAt: (provider) => void leaveToSignIn(provider).catch(fail),
  };
}
