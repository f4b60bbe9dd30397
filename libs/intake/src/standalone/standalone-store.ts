import {
  decodeStandaloneEvent,
  encodeEvent,
  evolveStandalone,
  formatStandaloneId,
  type Standalone,
  type StandaloneEvent,
  type StandaloneId,
} from '@sluice/domain';
import { appendAfter, type EventLog, type Folded, Folds, type Origin } from '@sluice/event-store';
import { SAGA } from '@sluice/saga';

/** The event log as standalone AnalysisRuns and Experiments. */
export class StandaloneStore {
  private readonly folds: Folds<Standalone>;

  constructor(private readonly log: EventLog) {
    this.folds = new Folds(log, (state, stored) =>
      evolveStandalone(state, decodeStandaloneEvent(stored), stored.at),
    );
  }

  load(id: StandaloneId): Promise<Folded<Standalone>> {
    return this.folds.load(formatStandaloneId(id));
  }

  /** False, and nothing is stored, if the stream has changed since `loaded`. */
  append(
    id: StandaloneId,
    loaded: Folded<Standalone>,
    events: readonly StandaloneEvent[],
    origin: Origin = SAGA,
  ): Promise<boolean> {
    const stream = formatStandaloneId(id);
    return appendAfter(this.log, loaded, { stream, events: events.map(encodeEvent), origin });
  }

  forget(id: StandaloneId): void {
    this.folds.forget(formatStandaloneId(id));
  }
}
