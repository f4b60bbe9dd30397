import {
  type ClientOptions,
  type ClusterSummary,
  type Principal,
  SluiceClient,
} from '@sluice/client';
import { DEFAULT_CLUSTER, EVERY_CLUSTER } from '@sluice/domain';
import type { QueryClient } from '@tanstack/preact-query';
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

export interface Session {
  readonly client: SluiceClient;
  readonly queryClient: QueryClient;
  readonly principal: Principal;
  /** Those in which the user has a role. */
  readonly clusters: readonly ClusterSummary[];
  readonly signOut: () => void;
}

const TIMEOUT_MS = 15_000;

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('nobody is signed in');
  return session;
}

/** `*`, or undefined for a user who has only the default cluster, and so is never told of clusters. */
export function useEveryCluster(): typeof EVERY_CLUSTER | undefined {
  const { clusters } = useSession();
  return clusters.some(({ name }) => name !== DEFAULT_CLUSTER) ? EVERY_CLUSTER : undefined;
}

export function connect(token?: ClientOptions['token']): SluiceClient {
  // The page's own folder, so that a proxy may put Sluice under a path.
  const server = new URL('.', location.origin + location.pathname).href;
  return new SluiceClient({ server, token, source: 'console', timeoutMs: TIMEOUT_MS });
}
