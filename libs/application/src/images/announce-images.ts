import { Inject } from '@nestjs/common';
import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { formatRolloutId, type Rollout, type RolloutId } from '@sluice/domain';
import { appendUnconditionally } from '@sluice/event-store';
import { originOf, type Caller } from '../caller';
import { executeCommand, type Executed } from '../execute-command';
import { batchesOf } from '../fleet';
import { PORTS, type Ports } from '../ports';
import { Forbidden } from '../access/principal';
import { commandFor, highestFirst, policyFor, type Announced } from './policy';

export interface Announcement {
  /** The kind of sender, such as `ghcr.io`. */
  readonly type: string;
  readonly images: readonly Announced[];
  /** Why there is no image, for an event that is about something else. */
  readonly ignored?: string | undefined;
  /** Only the rollouts of this namespace are told. */
  readonly namespace?: string | undefined;
}

export interface Heard {
  readonly message: string;
  readonly matches: readonly (Executed & { readonly id: RolloutId })[];
}

export class AnnounceImages extends Command<Heard> {
  constructor(
    readonly announcement: Announcement,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(AnnounceImages)
export class AnnounceImagesHandler implements ICommandHandler<AnnounceImages> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ announcement, caller }: AnnounceImages): Promise<Heard> {
    const { access, repository, log, wake } = this.ports;
    const { type, images, ignored, namespace } = announcement;
    const { principal } = caller;
    const places = namespace ? [namespace] : principal.grants.map((grant) => grant.namespace);
    if (!places.some((place) => access.allows(principal, 'deploy', place))) {
      throw new Forbidden(
        `${principal.name} needs the role deploy or admin in ${namespace ? `namespace ${namespace}` : 'a namespace'}`,
      );
    }
    const matches = [];
    for (const state of images.length > 0 ? await this.candidates(caller, namespace) : []) {
      const { id } = state;
      for (const image of highestFirst(images).filter((each) => policyFor(state, each))) {
        const executed = await executeCommand(
          repository,
          id,
          (now) => commandFor(now, image),
          originOf(caller),
        );
        matches.push({ id, ...executed });
        wake(formatRolloutId(id));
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
    await appendUnconditionally(log, `@webhook/${type}`, event, originOf(caller));
    return { matches, message };
  }

  private async candidates(
    { principal }: Caller,
    namespace: string | undefined,
  ): Promise<Rollout[]> {
    const found: Rollout[] = [];
    for (const ids of await batchesOf(this.ports, { principal, permission: 'deploy', namespace })) {
      for (const loaded of await this.ports.repository.loadMany(ids)) {
        if (!(loaded instanceof Error) && loaded.state?.config.settings.imagePolicy)
          found.push(loaded.state);
      }
    }
    return found;
  }
}
