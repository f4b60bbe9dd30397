import { Inject } from '@nestjs/common';
import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  isSameRepository,
  membersOfTrain,
  parseImage,
  type RolloutId,
  type Train,
  type TrainCommand,
} from '@sluice/domain';
import type { Permission } from '../access/access';
import { Invalid } from '../errors';
import { CallerCommand } from '../messages';
import { CommandService } from '../rollouts/command.service';
import type { TrainExecuted } from './execute-train-command';
import { TrainService, UnknownTrain } from './train.service';

type Unsigned<Command> = Command extends unknown ? Omit<Command, 'by' | 'offers'> : never;
type OperatorTrainCommand = Unsigned<Exclude<TrainCommand, { type: 'apply' | 'decline' }>>;

const PERMISSIONS: Record<OperatorTrainCommand['type'], Permission> = {
  run: 'deploy',
  abort: 'stop',
  approve: 'approve',
  override: 'approve',
  skip: 'approve',
  remove: 'administer',
};

export class CommandTrain extends CallerCommand<
  { name: string; command: OperatorTrainCommand },
  TrainExecuted
> {}

@CommandHandler(CommandTrain)
export class CommandTrainHandler implements ICommandHandler<CommandTrain> {
  constructor(
    @Inject(TrainService) private readonly trains: TrainService,
    @Inject(CommandService) private readonly commands: CommandService,
  ) {}

  async execute({ input, caller }: CommandTrain): Promise<TrainExecuted> {
    const { name, command } = input;
    if (command.type === 'run') checkImages(command.images);
    const isPastApprovals = command.type === 'override' && command.approvals;
    const permission = isPastApprovals ? 'administer' : PERMISSIONS[command.type];
    const wanted = async (train: Train | undefined): Promise<TrainCommand> => {
      if (!train) throw new UnknownTrain(name);
      this.trains.require(caller, permission, affectedBy(command, train));
      if (command.type === 'run') await this.trains.checkRun(train, command.images);
      const isSigned = command.type === 'run' || command.type === 'approve';
      return isSigned ? { ...command, by: caller.principal.name } : command;
    };
    return this.trains.execute(name, wanted, caller, this.commands.idempotencyOf(caller, input));
  }
}

/** Whoever approves for production needs no role in staging. */
function affectedBy(command: OperatorTrainCommand, train: Train): readonly RolloutId[] {
  const run =
    'run' in command ? train.runs.find(({ number }) => number === command.run) : undefined;
  const { spec } = run ?? train;
  const stage =
    'stage' in command ? spec.stages.find(({ name }) => name === command.stage) : undefined;
  return stage?.rollouts ?? membersOfTrain(spec);
}

function checkImages(images: readonly string[]): void {
  for (const [index, image] of images.entries()) {
    const { tag, digest } = parseImage(image) ?? {};
    if (!tag && !digest) throw new Invalid(`${image} is not an image with a tag or a digest`);
    const twin = images.slice(0, index).find((other) => isSameRepository(other, image));
    if (twin) throw new Invalid(`${twin} and ${image} are from one repository`);
  }
}
