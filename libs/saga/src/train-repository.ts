import {
  decodeTrainEvent,
  encodeEvent,
  evolveTrain,
  TRAIN_STREAMS,
  type Train,
  type TrainEvent,
} from '@sluice/domain';
import {
  appendAfter,
  Folds,
  type EventLog,
  type Folded,
  type Origin,
  type Receipt,
  type StoredEvent,
} from '@sluice/event-store';

export function foldTrain(train: Train | undefined, stored: StoredEvent): Train {
  const name = stored.stream.slice(TRAIN_STREAMS.length);
  return evolveTrain(train, decodeTrainEvent(stored), { ...stored, name });
}

/** The event log as trains. */
export class TrainRepository {
  private readonly folds: Folds<Train>;

  constructor(private readonly log: EventLog) {
    this.folds = new Folds(log, foldTrain);
  }

  load(name: string): Promise<Folded<Train>> {
    return this.folds.load(TRAIN_STREAMS + name);
  }

  /** By name, without those that have been removed. */
  async all(): Promise<readonly Train[]> {
    const loads = await this.folds.loadMany(await this.log.streams(TRAIN_STREAMS));
    return loads.flatMap(({ state }) => (state && !state.isRemoved ? state : []));
  }

  async eventsOf(name: string): Promise<readonly StoredEvent[]> {
    return (await this.log.read(TRAIN_STREAMS + name, 0)).events;
  }

  /** False, and nothing is stored, if the stream has changed since `loaded`. */
  append(
    name: string,
    loaded: Folded<Train>,
    events: readonly TrainEvent[],
    origin: Origin,
    receipt?: Receipt,
  ): Promise<boolean> {
    const stream = TRAIN_STREAMS + name;
    return appendAfter(this.log, loaded, {
      stream,
      events: events.map(encodeEvent),
      origin,
      receipt,
    });
  }
}
