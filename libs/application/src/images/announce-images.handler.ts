import { Inject } from '@nestjs/common';
import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  type Command,
  EVERY_CLUSTER,
  membersOfTrain,
  type Rollout,
  type RolloutId,
  type Train,
  type TrainCommand,
} from '@sluice/domain';
import { appendUnconditionally, EventLog } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { Access, Forbidden, type Where } from '../access/access';
import { originOf, type Caller } from '../caller';
import { CallerCommand } from '../messages';
import { CommandService } from '../rollouts/command.service';
import type { Executed } from '../rollouts/execute-command';
import { RolloutFinder } from '../rollouts/rollout-finder.service';
import { type TrainExecuted } from '../trains/execute-train-command';
import { TrainService } from '../trains/train.service';
import { ImagePolicyIndex } from './image-policy-index.service';
import { type Announced, commandFor, highestFirst, policyFor, trainCommandFor } from './policy';

/** Only the rollouts of its cluster are told, and of its namespace if it has one. */
export interface Announcement extends Where {
  /** The kind of sender, such as `ghcr.io`. */
  readonly type: string;
  readonly images: readonly Announced[];
  /** Why there is no image, for an event that is about something else. */
  readonly ignored?: string;
}

export interface AnnouncementResult {
  readonly message: string;
  readonly matches: readonly (Executed & { readonly id: RolloutId })[];
  readonly trains: readonly (TrainExecuted & { readonly name: string })[];
}

/** Waits for the sender's turn at the database. A command takes none, since it may wait for its cluster. */
type InTurn = <Result>(task: () => Promise<Result>) => Promise<Result>;

export class AnnounceImages extends CallerCommand<
  Announcement & { inTurn: InTurn },
  AnnouncementResult
> {}

@CommandHandler(AnnounceImages)
export class AnnounceImagesHandler implements ICommandHandler<AnnounceImages> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(RolloutFinder) private readonly finder: RolloutFinder,
    @Inject(ImagePolicyIndex) private readonly index: ImagePolicyIndex,
    @Inject(CommandService) private readonly commands: CommandService,
    @Inject(TrainService) private readonly trains: TrainService,
  ) {}

  async execute({ input, caller }: AnnounceImages): Promise<AnnouncementResult> {
    const { type, images, ignored, cluster, namespace, inTurn } = input;
    if (!this.access.allowsSome(caller, 'deploy', input)) {
      const place = namespace ? `namespace ${namespace}` : 'a namespace';
      throw new Forbidden(
        `${caller.principal.name} needs the role deploy or admin in ${place}${cluster ? ` of cluster ${cluster}` : ''}`,
      );
    }
    // Trains first, so that a member which follows the repository itself holds the image for its stage.
    const trains =
      namespace || type === 'argocd' ? [] : await inTurn(() => this.runTrains(images, caller));
    const states = images.length > 0 ? await inTurn(() => this.candidates(caller, input)) : [];
    // Side by side, so that a cluster which is slow holds up the releases of no other.
    const offers = [...new Set(states.map(({ id }) => id.cluster))].map((each) =>
      this.offer(
        images,
        states.filter(({ id }) => id.cluster === each),
        caller,
      ),
    );
    const matches = (await Promise.all(offers)).flat();
    if (matches.length + trains.length > 0)
      return {
        matches,
        trains,
        message: 'each rollout that follows the repository has its result',
      };

    const message =
      ignored ?? 'no rollout that the sender may deploy has an image policy for the repository';
    // A Helm value that merely looks like an image may be a password, so only a registry's are named.
    const repositories =
      type === 'argocd' ? [] : [...new Set(images.map(({ repository }) => repository))];
    const data = {
      cluster: cluster === EVERY_CLUSTER ? undefined : cluster,
      message,
      repositories,
    };
    const event = { type: 'WebhookIgnored', schemaVersion: 1, data };
    await inTurn(() =>
      appendUnconditionally(this.log, `@webhook/${type}`, event, originOf(caller)),
    );
    return { matches, trains, message };
  }

  private async runTrains(
    images: readonly Announced[],
    caller: Caller,
  ): Promise<AnnouncementResult['trains']> {
    const follows = ({ spec }: Train): boolean =>
      spec.imagePolicies.some((policy) =>
        images.some((each) => each.repository === policy.repository),
      ) && this.trains.allows(caller, 'deploy', membersOfTrain(spec));
    const wanted = async (train: Train | undefined): Promise<TrainCommand> => {
      const members = train && (await this.repository.statesOf(membersOfTrain(train.spec)));
      const command =
        members &&
        follows(train) &&
        trainCommandFor(train, [...members.values()], images, caller.principal.name);
      return command || { type: 'decline', message: 'the train no longer follows the repository' };
    };
    const results = [];
    for (const { name } of (await this.repository.trains.all()).filter(follows))
      results.push({ name, ...(await this.trains.execute(name, wanted, caller)) });
    return results;
  }

  private async offer(
    images: readonly Announced[],
    states: readonly Rollout[],
    caller: Caller,
  ): Promise<AnnouncementResult['matches']> {
    const matches = [];
    for (const state of states) {
      const { id } = state;
      for (const image of highestFirst(images).filter((each) => policyFor(state, each))) {
        const wanted = (latest: Rollout | undefined): Command => commandFor(latest, image);
        matches.push({ id, ...(await this.commands.execute(id, wanted, caller)) });
      }
    }
    return matches;
  }

  private async candidates(caller: Caller, input: Announcement): Promise<Rollout[]> {
    const streams = await this.index.streamsFollowing(
      input.images.map(({ repository }) => repository),
    );
    const found: Rollout[] = [];
    for (const ids of this.finder.batchesAmong(streams, caller, 'deploy', input)) {
      for (const loaded of await this.repository.loadMany(ids)) {
        if (!(loaded instanceof Error) && loaded.state?.config.settings.imagePolicy)
          found.push(loaded.state);
      }
    }
    return found;
  }
}
