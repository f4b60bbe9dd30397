import { decideTrain, type Outcome, type Train, type TrainCommand } from '@sluice/domain';
import type { Origin } from '@sluice/event-store';
import type { RolloutRepository } from '@sluice/saga';
import { Contended } from '../errors';
import type { Idempotency } from '../rollouts/idempotency';

export interface TrainExecuted {
  readonly outcome: Outcome;
  readonly version: number;
  /** The run that the command was about, or else the newest. */
  readonly run?: number | undefined;
}

/** It is worked out again at each attempt, and may throw, so a check holds for the state that it is decided on. */
export type TrainCommandSource = (train: Train | undefined) => TrainCommand | Promise<TrainCommand>;

const MAX_ATTEMPTS = 100;

/** As `executeCommand`, for a train. */
export async function executeTrainCommand(
  { trains }: RolloutRepository,
  name: string,
  wanted: TrainCommandSource,
  origin: Origin,
  idempotency?: Idempotency,
): Promise<TrainExecuted> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const earlier = await idempotency?.recall<TrainExecuted>();
    if (earlier) return earlier;
    const loaded = await trains.load(name);
    const command = await wanted(loaded.state?.isRemoved ? undefined : loaded.state);
    const { outcome, events } = decideTrain(loaded.state, command);
    const requested = events.find((event) => event.type === 'RunRequested');
    const run =
      'run' in command ? command.run : (requested?.run ?? loaded.state?.runs.at(-1)?.number);
    const executed = { outcome, run, version: loaded.version + events.length };
    const receipt = idempotency?.receiptFor(executed);
    if (events.length === 0 || (await trains.append(name, loaded, events, origin, receipt)))
      return executed;
  }
  throw new Contended(`the train ${name}`);
}
