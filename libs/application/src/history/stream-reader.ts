import type { EventLog, Slice } from '@sluice/event-store';

type Reading = Pick<Slice, 'base' | 'events'>;

/** A shorter stream is read again at little cost. */
const LONG = 1000;
/** As long as one page of the console takes to ask its questions. */
const KEPT_MS = 2000;

/**
 * Reads whole streams, past the folded state, so that an audit sees a chain that has just been verified.
 * Questions that come together about one long history share one reading, and each adds what is new since.
 */
export class StreamReader {
  private readonly readings = new Map<string, Promise<Reading>>();

  constructor(private readonly log: Pick<EventLog, 'read'>) {}

  async read(stream: string): Promise<Reading> {
    const underWay = this.readings.get(stream);
    const shared = underWay && (await underWay);
    const last = shared?.events.at(-1);
    if (shared && last) {
      const { events, baseHash } = await this.log.read(stream, last.version);
      // Otherwise the database has been restored meanwhile, or that event archived.
      if (baseHash === last.hash)
        return { base: shared.base, events: [...shared.events, ...events] };
    }
    return this.readAfresh(stream);
  }

  private async readAfresh(stream: string): Promise<Reading> {
    const reading = this.log.read(stream, 0);
    const forget = (): unknown =>
      this.readings.get(stream) === reading && this.readings.delete(stream);
    this.readings.set(stream, reading);
    reading.then(
      ({ events }) => (events.length < LONG ? forget() : setTimeout(forget, KEPT_MS).unref()),
      forget,
    );
    return reading;
  }
}
