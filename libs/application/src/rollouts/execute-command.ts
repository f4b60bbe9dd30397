import {
  type Command,
  decide,
  evolve,
  formatRolloutId,
  isEmergency,
  type Outcome,
  type Rollout,
  type RolloutId,
} from '@sluice/domain';
import { DuplicateReceipt, VersionConflict, type Origin } from '@sluice/event-store';
import type { RolloutRepository } from '@sluice/saga';
import { Contended } from '../errors';
import type { Idempotency } from './idempotency';

export interface Executed {
  readonly outcome: Outcome;
  /** The stream's version once the command is in it. */
  readonly version: number;
  /** The number of the revision that is asked for by then. */
  readonly revision?: number;
}

export interface Conditions {
  readonly idempotency?: Idempotency;
  readonly ifVersion?: number;
  readonly ifRequestVersion?: number;
}

/** An attempt fails only when a pass or another process has got in first. */
const MAX_ATTEMPTS = 100;
/** For one rollout, in one process. */
const MAX_WAITING = 1000;
/** Well within a client's patience, so that a command does not land after its sender has given up. */
const MAX_WAIT_MS = 10_000;

export type CommandSource = Command | ((state: Rollout | undefined) => Command);

const ASKS_FOR_A_REVISION: readonly Command['type'][] = [
  'apply',
  'readObject',
  'setImage',
  'offerImage',
  'undo',
  'retry',
  'followRun',
];

/**
 * Decides a command and records the decision. When it resolves, the outcome is durable. A command
 * that depends on the state is given as a function, and is worked out again at each attempt.
 */
export async function executeCommand(
  repository: RolloutRepository,
  id: RolloutId,
  wanted: CommandSource,
  origin: Origin,
  conditions: Conditions = {},
): Promise<Executed> {
  const stream = formatRolloutId(id);
  const type = typeof wanted === 'function' ? undefined : wanted.type;
  // An abort or a rollback is never turned away. It keeps its place, since it may be meant for a command ahead.
  // Nor is an object's version or a train's command, which has no sender to give up and would only come again.
  const mayRefuse = !isEmergency(type) && type !== 'readObject' && type !== 'followRun';
  const [ahead, since] = [repository.mutex.waitingAt(stream), performance.now()];
  if (mayRefuse && ahead >= MAX_WAITING) throw new Contended(stream);
  return repository.mutex.take(stream, async () => {
    if (mayRefuse && ahead > 0 && performance.now() - since > MAX_WAIT_MS)
      throw new Contended(stream);
    // A train must not wait for one member's cluster. Its requests are decided again if the log was behind.
    if (type !== 'readObject' && type !== 'followRun') await repository.beforeCommand?.(id, type);
    return record(repository, id, wanted, origin, conditions);
  });
}

async function record(
  repository: RolloutRepository,
  id: RolloutId,
  wanted: CommandSource,
  origin: Origin,
  { idempotency, ...versions }: Conditions,
): Promise<Executed> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const earlier = await idempotency?.recall();
    if (earlier) return earlier;

    const loaded = await repository.load(id);
    const { state, now } = loaded;
    const command = typeof wanted === 'function' ? wanted(state) : wanted;
    const maySupersede = state?.release && ASKS_FOR_A_REVISION.includes(command.type);
    const isOverride = command.type === 'override' || ('override' in command && command.override);
    const gates =
      maySupersede || isOverride
        ? await repository.gates.beforeStart(id)
        : { gates: repository.gates.configured(id) };
    const { outcome, events } = decide(state, command, { id, now, ...versions, ...gates });
    const after = events.reduce((before, event) => evolve(before, event, now), state);
    const revision = after?.revisions[after.requested ?? '']?.number;
    const executed = { outcome, revision, version: loaded.version + events.length };
    if (events.length === 0) return executed;
    try {
      await repository.append(id, loaded, events, origin, idempotency?.receiptFor(executed));
      return executed;
    } catch (error) {
      if (!(error instanceof VersionConflict || error instanceof DuplicateReceipt)) throw error;
    }
  }
  throw new Contended(formatRolloutId(id));
}
