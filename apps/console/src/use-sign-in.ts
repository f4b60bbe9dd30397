import { useEffect, useState } from 'preact/hooks';
import { asError, isPassing } from './errors';
import { createQueryClient } from './query-client';
import { connect, storedToken, storeToken, type Session } from './session';

export interface Signing {
  readonly session?: Session;
  /** A token is being tried. */
  readonly isBusy: boolean;
  /** Why the last token did not work, or works no longer. */
  readonly error?: Error;
  readonly signIn: (token: string) => void;
}

type State = Pick<Signing, 'session' | 'error'> & { readonly token?: string };

const RETRY_MS = 2000;

export function useSignIn(): Signing {
  const [state, setState] = useState<State>(() => ({ token: storedToken() }));
  const { token, session, error } = state;

  /** With the error that ended the session, if it was not the user's wish. */
  function signOut(cause?: Error): void {
    storeToken(undefined);
    setState({ error: cause });
  }

  async function attempt(token: string): Promise<State> {
    try {
      const client = connect(token);
      const principal = await client.whoami();
      const queryClient = createQueryClient(signOut);
      return { token, session: { client, queryClient, principal, signOut } };
    } catch (thrown) {
      const error = asError(thrown);
      // A server that is away has said nothing against the token.
      return isPassing(error) ? { token, error } : { error };
    }
  }

  useEffect(() => {
    if (!token || session) return undefined;
    let isWanted = true;
    const settle = (next: State): void => {
      if (!isWanted) return;
      storeToken(next.token);
      setState(next);
    };
    const timer = setTimeout(() => void attempt(token).then(settle), error ? RETRY_MS : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [state]);

  const isBusy = token !== undefined && !session;
  return { session, error, isBusy, signIn: (given) => setState({ token: given }) };
}
