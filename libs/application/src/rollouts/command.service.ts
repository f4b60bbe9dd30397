import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { formatRolloutId, isEmergency, type RolloutId } from '@sluice/domain';
import { EventLog } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { originOf, type Caller } from '../caller';
import { executeCommand, type CommandSource, type Executed } from './execute-command';
import { Idempotency } from './idempotency';
import { ReconcileTrigger } from './reconcile-trigger';

/** The one way from a caller's request to a rollout's stream. */
@Injectable()
export class CommandService {
  constructor(
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(ReconcileTrigger) private readonly trigger: ReconcileTrigger,
  ) {}

  /** Records the command, and asks for the pass that acts on it. */
  async execute(
    id: RolloutId,
    wanted: CommandSource,
    caller: Caller,
    idempotency?: Idempotency,
  ): Promise<Executed> {
    const { ifVersion, ifRequestVersion } = caller;
    const conditions = { idempotency, ifVersion, ifRequestVersion };
    const executed = await executeCommand(
      this.repository,
      id,
      wanted,
      originOf(caller),
      conditions,
    );
    const isUrgent = 'type' in wanted && isEmergency(wanted.type);
    this.trigger[isUrgent ? 'hurry' : 'wake'](formatRolloutId(id));
    return executed;
  }

  /** Keys are each actor's own. */
  idempotencyOf(
    { principal, reason, idempotencyKey }: Caller,
    request: unknown,
  ): Idempotency | undefined {
    if (idempotencyKey === undefined) return undefined;
    const hash = createHash('sha256').update(String(canonicalize({ request, reason })));
    return new Idempotency(this.log, principal.name, idempotencyKey, hash.digest('hex'));
  }
}
