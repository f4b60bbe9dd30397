import { VersionConflict } from './errors';
import type { EventLog, NewEvent, Origin } from './event-log';

/** Past any stream's end, so that a read returns its version and no event. */
const PAST_THE_END = 2 ** 31 - 1;

/** Appends an event that does not depend on what its stream holds. Resolves to its version. */
export async function appendUnconditionally(
  log: EventLog,
  stream: string,
  event: NewEvent,
  origin: Origin,
): Promise<number> {
  for (;;) {
    const { version } = await log.read(stream, PAST_THE_END);
    try {
      await log.append({ stream, expectedVersion: version, events: [event], origin });
      return version + 1;
    } catch (error) {
      if (!(error instanceof VersionConflict)) throw error;
    }
  }
}
