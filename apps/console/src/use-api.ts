import { ServerUnreachable, type SluiceClient } from '@sluice/client';
import { hashKey, skipToken, useQuery, type QueryKey } from '@tanstack/preact-query';
import { useEffect, useRef, useState } from 'preact/hooks';
import { isPassing, RETRY_MS } from './errors';
import { useSession } from './session';

export interface Query<Data> {
  /** The last answer. It stays while the next is fetched, and while the server is away. */
  readonly data?: Data;
  readonly error?: Error | null;
  /** The inputs have changed since that answer. */
  readonly isBehind: boolean;
  readonly reload: () => void;
}

/** A poll that takes longer is still awaited, but what is shown no longer passes for live. */
const LATE_MS = 2500;

/**
 * Asks when `key` changes, every `everyMs` while the tab is in view, and after a passing error.
 * With no `load` it asks nothing.
 */
export function useApi<Data>(
  key: QueryKey,
  load: ((client: SluiceClient) => Promise<Data>) | undefined,
  everyMs?: number,
): Query<Data> {
  const { client } = useSession();
  const latest = { queryKey: key, queryFn: load ? () => load(client) : skipToken } as const;
  const [asked, ask] = useState(latest);
  const { data, error, isFetching, refetch } = useQuery({
    ...asked,
    refetchInterval: ({ state }) => (state.error && isPassing(state.error) ? RETRY_MS : everyMs),
    refetchOnWindowFocus: everyMs !== undefined,
  });
  const shown = useRef<Pick<Query<Data>, 'data' | 'error'> & { hash?: string }>({});
  // While it fetches, the library forgets the last error, which would flicker at each poll.
  if (!isFetching) {
    const hash = hashKey(asked.queryKey);
    const keeps = error && isPassing(error) && shown.current.hash === hash;
    if (keeps) shown.current = { ...shown.current, error };
    else shown.current = error ? { hash, error } : { hash, data };
  }
  const isBehind = shown.current.hash !== hashKey(key);
  // One request at a time, or a dragged slider would send one for each stop.
  if (isBehind && !isFetching) ask(latest);
  const isLate = useHasLasted(isFetching && everyMs !== undefined, LATE_MS);
  const late = isLate && shown.current.data !== undefined && { error: new ServerUnreachable() };
  return { ...shown.current, ...late, isBehind, reload: () => void refetch() };
}

function useHasLasted(condition: boolean, ms: number): boolean {
  const [hasLasted, setHasLasted] = useState(false);
  useEffect(() => {
    setHasLasted(false);
    const timer = condition ? setTimeout(() => setHasLasted(true), ms) : undefined;
    return () => clearTimeout(timer);
  }, [condition]);
  return condition && hasLasted;
}
