import type { Database } from '@sluice/event-store';
import { setTimeout as sleep } from 'node:timers/promises';

const PROBE_EVERY_MS = 500;
/** A shorter gap, as in a failover, is waited out. */
const AWAY_AFTER_MS = 2000;

/** A database that is frozen or cut off fails no call for a while, so it is silence that counts. */
export async function watchDatabase(
  database: Pick<Database, 'check'>,
  tell: (state: 'up' | 'away') => void,
  signal: AbortSignal,
): Promise<void> {
  const silence = setTimeout(() => tell('away'), AWAY_AFTER_MS).unref();
  while (!signal.aborted) {
    const answers = await database.check().then(
      () => true,
      () => false,
    );
    if (answers && !signal.aborted) {
      tell('up');
      silence.refresh();
    }
    await sleep(PROBE_EVERY_MS, undefined, { ref: false });
  }
  clearTimeout(silence);
}
