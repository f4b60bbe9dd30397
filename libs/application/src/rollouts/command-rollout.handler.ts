import { Inject } from '@nestjs/common';
import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  formatRolloutId,
  statusOf,
  type Command as RolloutCommand,
  type Report,
  type RolloutId,
} from '@sluice/domain';
import { ReconcileSchedule } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { Access, type Permission } from '../access/access';
import { type Caller } from '../caller';
import { CallerCommand } from '../messages';
import { CommandService } from './command.service';
import type { CommandSource, Executed } from './execute-command';
import { requestersOf } from './requesters';

/** Any command but those that come as manifests, or from objects, webhooks and trains. */
export type OperatorCommand =
  | Exclude<
      RolloutCommand,
      {
        type:
          | 'apply'
          | 'readObject'
          | 'offerImage'
          | 'declineImage'
          | 'terminate'
          | 'followRun'
          | 'approve';
      }
    >
  | { readonly type: 'approve'; readonly revision: number; readonly gate?: string | undefined };

const PERMISSIONS: Record<OperatorCommand['type'], Permission> = {
  setImage: 'deploy',
  scale: 'deploy',
  retry: 'deploy',
  undo: 'deploy',
  restart: 'deploy',
  pause: 'stop',
  abort: 'stop',
  rollback: 'stop',
  resume: 'approve',
  promote: 'approve',
  promoteFull: 'approve',
  freeze: 'approve',
  unfreeze: 'approve',
  override: 'approve',
  approve: 'approve',
  remove: 'administer',
  attest: 'administer',
};

export class CommandRollout extends CallerCommand<
  { id: RolloutId; command: OperatorCommand },
  Executed
> {}

@CommandHandler(CommandRollout)
export class CommandRolloutHandler implements ICommandHandler<CommandRollout> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(CommandService) private readonly commands: CommandService,
  ) {}

  async execute({ input: { id, command }, caller }: CommandRollout): Promise<Executed> {
    this.access.require(caller, PERMISSIONS[command.type], id);
    if (command.type === 'setImage' && command.override) this.access.require(caller, 'approve', id);
    if (command.type === 'override' && command.approvals)
      this.access.require(caller, 'administer', id);
    const idempotency = this.commands.idempotencyOf(caller, { id, command });
    return this.commands.execute(id, await this.complete(id, command, caller), caller, idempotency);
  }

  /** Adds what a caller is not trusted to say. */
  private async complete(
    id: RolloutId,
    command: OperatorCommand,
    caller: Caller,
  ): Promise<CommandSource> {
    switch (command.type) {
      case 'rollback':
        // Or a rollback would let someone lift a pause who may not resume.
        return { ...command, keepsPause: !this.access.allows(caller, PERMISSIONS.resume, id) };
      case 'approve': {
        const requesters = requestersOf(await this.repository.eventsAfter(id, 0), command.revision);
        return { ...command, by: caller.principal.name, requesters };
      }
      case 'attest':
        return this.withCurrentWait(id, command);
      default:
        return command;
    }
  }

  /** An attestation names its wait, and is held to what the rollout is seen to be waiting for. */
  private async withCurrentWait(
    id: RolloutId,
    command: Extract<OperatorCommand, { type: 'attest' }>,
  ): Promise<CommandSource> {
    const report = (await this.schedule.report(formatRolloutId(id))) as Report | undefined;
    return (state) => {
      const isCurrent = state && report && report.version >= state.epochVersion;
      return {
        ...command,
        waitingFor: isCurrent ? statusOf(state, report, 0).wait?.activity : undefined,
      };
    };
  }
}
