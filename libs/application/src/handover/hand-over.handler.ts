import { Inject } from '@nestjs/common';
import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { RolloutId } from '@sluice/domain';
import { appendUnconditionally, EventLog } from '@sluice/event-store';
import { Access } from '../access/access';
import { originOf } from '../caller';
import { CallerCommand } from '../messages';
import { Handover } from './handover';

export interface HandoverRequest {
  readonly id: RolloutId;
  readonly direction: 'adopt' | 'disown';
  readonly dryRun: boolean;
  /** The instance id of the Argo controller that takes it back, if that has one. */
  readonly to?: string;
}

/** Moves a Rollout object from Argo to Sluice, or back. Resolves to false if it is there already. */
export class HandOver extends CallerCommand<HandoverRequest, boolean> {}

@CommandHandler(HandOver)
export class HandOverHandler implements ICommandHandler<HandOver> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(Handover) private readonly handover: Handover,
  ) {}

  async execute({ input: { id, direction, dryRun, to }, caller }: HandOver): Promise<boolean> {
    this.access.require(caller, 'administer', id.namespace);
    const moves = await this.handover[direction](id, true, to);
    if (dryRun || !moves) return moves;
    // The rollout's own stream will hear of it from the object, which does not know who asked.
    const event = { type: 'HandoverRequested', schemaVersion: 1, data: { ...id, direction } };
    await appendUnconditionally(this.log, '@handover', event, originOf(caller));
    return this.handover[direction](id, false, to);
  }
}
