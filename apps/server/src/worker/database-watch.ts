import type { Database } from '@sluice/event-store';
import { pause } from '../pause';

const TICK_MS = 250;
/** The sweep asks every second, unless it is busy. */
const TICKS_TO_PROBE = 5;
/** A shorter gap, as in a failover, is waited out. */
const TICKS_TO_AWAY = 8;

/**
 * A database that is frozen or cut off fails no call for a while, so it is silence that counts. That
 * is counted in ticks, so that a stall of this process does not pass for one of the database.
 */
export async function watchDatabase(
  database: Pick<Database, 'check' | 'answers'>,
  report: (state: 'up' | 'away') => void,
  signal: AbortSignal,
): Promise<void> {
  for (let silent = 0, answers = database.answers; !signal.aborted;) {
    silent = database.answers > answers ? 0 : silent + 1;
    answers = database.answers;
    if (silent === 0) report('up');
    if (silent === TICKS_TO_PROBE) database.check().catch(() => undefined);
    if (silent === TICKS_TO_AWAY) report('away');
    await pause(TICK_MS);
  }
}
