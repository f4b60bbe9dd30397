import { ApiError, ServerUnreachable, type SluiceClient } from '@sluice/client';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type RemoteFlags } from './remote';
import { printError } from './terminal';

const POLL_MS = 500;
const REQUEST_MS = 30_000;

/** Once it has had an answer it rides out an outage, since the release will too. */
export async function* poll<Answer>(
  flags: RemoteFlags,
  deadline: number,
  ask: (client: SluiceClient) => Promise<Answer>,
): AsyncGenerator<Answer> {
  yield await ask(connect(flags));
  let away = false;
  while (Date.now() + POLL_MS < deadline) {
    await sleep(POLL_MS);
    try {
      const patienceMs = Math.min(Math.max(deadline - Date.now(), POLL_MS), REQUEST_MS);
      yield await ask(connect(flags, patienceMs));
      away = false;
    } catch (error) {
      const isPassing = error instanceof ApiError && [429, 503].includes(error.problem.status);
      if (!isPassing && !(error instanceof ServerUnreachable)) throw error;
      if (!away) printError(`warning: ${error.message}; still waiting`);
      away = true;
    }
  }
}
