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
import { Access, type Permission } from '../access/access';
import { CallerCommand } from '../messages';
import { CommandService } from './command.service';
import type { CommandSource, Executed } from './execute-command';

/** Any command but those that come as manifests, from objects or from a webhook. */
export type OperatorCommand = Exclude<
  RolloutCommand,
  { type: 'apply' | 'readObject' | 'offerImage' | 'declineImage' | 'terminate' }
>;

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
    @Inject(CommandService) private readonly commands: CommandService,
  ) {}

  async execute({ input: { id, command }, caller }: CommandRollout): Promise<Executed> {
    this.access.require(caller, PERMISSIONS[command.type], id);
    if (command.type === 'setImage' && command.override) this.access.require(caller, 'approve', id);
    const idempotency = this.commands.idempotencyOf(caller, { id, command });
    // Or a rollback would let someone lift a pause who may not resume.
    const keepsPause = !this.access.allows(caller, PERMISSIONS.resume, id);
    const permitted = command.type === 'rollback' ? { ...command, keepsPause } : command;
    const wanted = command.type === 'attest' ? await this.withCurrentWait(id, command) : permitted;
    return this.commands.execute(id, wanted, caller, idempotency);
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
