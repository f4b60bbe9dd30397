import { Inject, Injectable } from '@nestjs/common';
import { isRolloutStream, parseRolloutId, type RolloutId } from '@sluice/domain';
import { EventLog } from '@sluice/event-store';
import { Access, type Permission } from '../access/access';
import { inBatches } from '../batches';
import type { Caller } from '../caller';

@Injectable()
export class RolloutFinder {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
  ) {}

  /**
   * The rollouts on which a caller has a permission, in order of name and in batches. With `after`,
   * only those whose `namespace/name` sorts after it.
   */
  async batchesOf(
    caller: Caller,
    permission: Permission,
    namespace?: string,
    after = '',
  ): Promise<RolloutId[][]> {
    const ids = (await this.log.streams(namespace ? `${namespace}/` : ''))
      .filter((stream) => isRolloutStream(stream) && stream > after)
      .map(parseRolloutId)
      .filter((id) => this.access.allows(caller, permission, id.namespace));
    return inBatches(ids);
  }
}
