import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Page, RolloutFilter, Status } from '@sluice/client';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import { Access } from '../access/access';
import { UnknownRollout } from '../errors';
import { CallerQuery, type Paged } from '../messages';
import { RolloutFinder } from './rollout-finder.service';
import { StatusService } from './status.service';

export class GetRollout extends CallerQuery<RolloutId, Status> {}

/** Those that the caller may see, in order of namespace and name. */
export class ListRollouts extends CallerQuery<RolloutFilter & Paged, Page<Status>> {}

@QueryHandler(GetRollout)
export class GetRolloutHandler implements IQueryHandler<GetRollout> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(StatusService) private readonly statuses: StatusService,
  ) {}

  async execute({ input: id, caller }: GetRollout): Promise<Status> {
    this.access.require(caller, 'view', id);
    const status = await this.statuses.find(id, caller);
    if (!status) throw new UnknownRollout(id);
    return status;
  }
}

@QueryHandler(ListRollouts)
export class ListRolloutsHandler implements IQueryHandler<ListRollouts> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(StatusService) private readonly statuses: StatusService,
    @Inject(RolloutFinder) private readonly finder: RolloutFinder,
  ) {}

  async execute({ input, caller }: ListRollouts): Promise<Page<Status>> {
    const { cursor, limit } = input;
    this.access.requireView(caller, input);
    const read = await this.statuses.readerFor(caller);
    const found: Status[] = [];
    for (const ids of await this.finder.batchesOf(caller, 'view', input, cursor)) {
      const statuses = await read(ids);
      found.push(...statuses.filter((status) => fits(status, input)));
      if (found.length > limit) break;
    }
    const last = found.length > limit ? found[limit - 1] : undefined;
    return { items: found.slice(0, limit), nextCursor: last && formatRolloutId(last) };
  }
}

function fits(status: Status, { phase, image }: RolloutFilter): boolean {
  const inPlay = status.revisions.flatMap(({ role, images }) => (role === 'old' ? [] : images));
  const hasImage = !image || inPlay.some((each) => each.includes(image));
  return hasImage && status.phase === (phase ?? status.phase);
}
