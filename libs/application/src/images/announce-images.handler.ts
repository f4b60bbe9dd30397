import { Inject } from '@nestjs/common';
import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Rollout, RolloutId } from '@sluice/domain';
import { appendUnconditionally, EventLog } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { Access, Forbidden } from '../access/access';
import { originOf, type Caller } from '../caller';
import { CallerCommand } from '../messages';
import { CommandService } from '../rollouts/command.service';
import type { Executed } from '../rollouts/execute-command';
import { RolloutFinder } from '../rollouts/rollout-finder.service';
import { commandFor, highestFirst, policyFor, type Announced } from './policy';

export interface Announcement {
  /** The kind of sender, such as `ghcr.io`. */
  readonly type: string;
  readonly images: readonly Announced[];
  /** Why there is no image, for an event that is about something else. */
  readonly ignored?: string;
  /** Only the rollouts of this namespace are told. */
  readonly namespace?: string;
}

export interface AnnouncementResult {
  readonly message: string;
  readonly matches: readonly (Executed & { readonly id: RolloutId })[];
}

export class AnnounceImages extends CallerCommand<Announcement, AnnouncementResult> {}

@CommandHandler(AnnounceImages)
export class AnnounceImagesHandler implements ICommandHandler<AnnounceImages> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(RolloutFinder) private readonly finder: RolloutFinder,
    @Inject(CommandService) private readonly commands: CommandService,
  ) {}

  async execute({ input, caller }: AnnounceImages): Promise<AnnouncementResult> {
    const { type, images, ignored, namespace } = input;
    const { principal } = caller;
    const places = namespace ? [namespace] : principal.grants.map((grant) => grant.namespace);
    if (!places.some((place) => this.access.allows(caller, 'deploy', place))) {
      throw new Forbidden(
        `${principal.name} needs the role deploy or admin in ${namespace ? `namespace ${namespace}` : 'a namespace'}`,
      );
    }
    const matches = [];
    for (const state of images.length > 0 ? await this.candidates(caller, namespace) : []) {
      const { id } = state;
      for (const image of highestFirst(images).filter((each) => policyFor(state, each))) {
        const executed = await this.commands.execute(
          id,
          (latest) => commandFor(latest, image),
          caller,
        );
        matches.push({ id, ...executed });
      }
    }
    if (matches.length > 0)
      return { matches, message: 'each rollout that follows the repository has its result' };

    const message =
      ignored ?? 'no rollout that the sender may deploy has an image policy for the repository';
    // A Helm value that merely looks like an image may be a password, so only a registry's are named.
    const repositories =
      type === 'argocd' ? [] : [...new Set(images.map(({ repository }) => repository))];
    const event = { type: 'WebhookIgnored', schemaVersion: 1, data: { message, repositories } };
    await appendUnconditionally(this.log, `@webhook/${type}`, event, originOf(caller));
    return { matches, message };
  }

  private async candidates(caller: Caller, namespace: string | undefined): Promise<Rollout[]> {
    const found: Rollout[] = [];
    for (const ids of await this.finder.batchesOf(caller, 'deploy', namespace)) {
      for (const loaded of await this.repository.loadMany(ids)) {
        if (!(loaded instanceof Error) && loaded.state?.config.settings.imagePolicy)
          found.push(loaded.state);
      }
    }
    return found;
  }
}
