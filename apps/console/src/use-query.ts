import type { SluiceClient } from '@sluice/client';
import { useEffect, useRef, useState } from 'preact/hooks';
import { asError, isPassing } from './errors';
import { Poller } from './poller';
import { endsSession, useSession } from './session';

export interface Query<Data> {
  /** The last answer. It stays while the next is fetched, and while the server is away. */
  readonly data?: Data;
  readonly error?: Error;
  /** The inputs have changed since that answer. */
  readonly isBehind: boolean;
  readonly reload: () => void;
}

interface Answer<Data> {
  readonly key?: string;
  readonly data?: Data;
  readonly error?: Error;
}

const RETRY_MS = 2000;

/** Asks when `inputs` change, every `everyMs` while the tab is in view, and after a passing error. */
export function useQuery<Data>(
  load: (client: SluiceClient) => Promise<Data>,
  inputs: unknown,
  everyMs?: number,
): Query<Data> {
  const { client, signOut } = useSession();
  const [answer, setAnswer] = useState<Answer<Data>>({});
  const key = JSON.stringify(inputs);
  const question = useRef({ load, key });
  question.current = { load, key };

  async function fetchAnswer(): Promise<number | undefined> {
    const asked = question.current;
    try {
      setAnswer({ key: asked.key, data: await asked.load(client) });
      return document.hidden ? undefined : everyMs;
    } catch (thrown) {
      if (endsSession(thrown)) signOut(thrown);
      const error = asError(thrown);
      const keeps = (last: Answer<Data>): boolean => isPassing(error) && last.key === asked.key;
      setAnswer((last) => ({ key: asked.key, error, data: keeps(last) ? last.data : undefined }));
      return isPassing(error) ? RETRY_MS : everyMs;
    }
  }

  const [poller] = useState(() => new Poller(fetchAnswer));
  useEffect(poller.ask, [key]);
  useEffect(() => {
    if (everyMs) document.addEventListener('visibilitychange', poller.ask);
    return () => {
      document.removeEventListener('visibilitychange', poller.ask);
      poller.stop();
    };
  }, []);
  return { ...answer, isBehind: answer.key !== key, reload: poller.ask };
}
