import { SluiceClient, type Principal } from '@sluice/client';
import type { QueryClient } from '@tanstack/preact-query';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

export interface Session {
  readonly client: SluiceClient;
  readonly queryClient: QueryClient;
  readonly principal: Principal;
  readonly signOut: () => void;
}

const KEY = 'sluice-token';
const TIMEOUT_MS = 15_000;

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('nobody is signed in');
  return session;
}

export function connect(token: string): SluiceClient {
  // The page's own folder, so that a proxy may put Sluice under a path.
  const server = new URL('.', location.origin + location.pathname).href;
  return new SluiceClient({ server, token, source: 'console', timeoutMs: TIMEOUT_MS });
}

export function storedToken(): string | undefined {
  return sessionStorage.getItem(KEY) ?? undefined;
}

export function storeToken(token: string | undefined): void {
  if (token) sessionStorage.setItem(KEY, token);
  else sessionStorage.removeItem(KEY);
}
