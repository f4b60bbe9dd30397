import { Inject } from '@nestjs/common';
import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  formatRolloutId,
  statusOf,
  type Command as RolloutCommand,
  type Report,
  type RolloutId,
} from '@sluice/domain';
import type { Permission } from './access/principal';
import { idempotencyOf, originOf, type Caller } from './caller';
import { executeCommand, type Executed } from './execute-command';
import { PORTS, type Ports } from './ports';

/** Any command but those that come as manifests or from a webhook. */
export type OperatorCommand = Exclude<
  RolloutCommand,
  { type: 'apply' | 'readObject' | 'offerImage' | 'declineImage' }
>;

const PERMISSIONS: Record<OperatorCommand['type'], Permission> = {
  setImage: 'deploy',
  scale: 'deploy',
  retry: 'deploy',
  undo: 'deploy',
  restart: 'deploy',
  pause: 'stop',
  abort: 'stop',
  resume: 'approve',
  promote: 'approve',
  promoteFull: 'approve',
  freeze: 'approve',
  unfreeze: 'approve',
  override: 'approve',
  remove: 'administer',
  attest: 'administer',
};

export class CommandRollout extends Command<Executed> {
  constructor(
    readonly id: RolloutId,
    readonly command: OperatorCommand,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(CommandRollout)
export class CommandRolloutHandler implements ICommandHandler<CommandRollout> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id, command, caller }: CommandRollout): Promise<Executed> {
    const { log, repository, access, wake, hurry } = this.ports;
    access.require(caller.principal, PERMISSIONS[command.type], id.namespace);
    if (command.type === 'setImage' && command.override)
      access.require(caller.principal, 'approve', id.namespace);
    const conditions = {
      idempotency: idempotencyOf(log, caller, { id, command }),
      ifVersion: caller.ifVersion,
    };
    const wanted = command.type === 'attest' ? await this.witnessed(id, command) : command;
    const executed = await executeCommand(repository, id, wanted, originOf(caller), conditions);
    (command.type === 'abort' ? hurry : wake)(formatRolloutId(id));
    return executed;
  }

  /** An attestation names its wait, and is held to what the rollout is seen to be waiting for. */
  private async witnessed(
    id: RolloutId,
    command: Extract<OperatorCommand, { type: 'attest' }>,
  ): Promise<Parameters<typeof executeCommand>[2]> {
    const report = (await this.ports.schedule.report(formatRolloutId(id))) as Report | undefined;
    return (state) => {
      const isCurrent = state && report && report.version >= state.epochVersion;
      return {
        ...command,
        waitingFor: isCurrent ? statusOf(state, report, 0).wait?.activity : undefined,
      };
    };
  }
}
