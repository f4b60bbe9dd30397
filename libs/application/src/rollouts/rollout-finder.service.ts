import { Inject, Injectable } from '@nestjs/common';
import {
  coversCluster,
  EVERY_CLUSTER,
  formatNamespace,
  isRolloutStream,
  parseRolloutId,
  type RolloutId,
} from '@sluice/domain';
import { EventLog } from '@sluice/event-store';
import { Access, type Permission, type Where } from '../access/access';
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
    { cluster, namespace }: Where,
    after = '',
  ): Promise<RolloutId[][]> {
    const isOne = namespace && cluster !== EVERY_CLUSTER;
    const prefix = isOne ? `${formatNamespace({ cluster, namespace })}/` : '';
    const streams = (await this.log.streams(prefix)).filter((stream) => stream > after);
    return this.batchesAmong(streams, caller, permission, { cluster, namespace });
  }

  /** The same, of some streams that are known already. */
  batchesAmong(
    streams: readonly string[],
    caller: Caller,
    permission: Permission,
    { cluster, namespace }: Where,
  ): RolloutId[][] {
    const ids = streams
      .filter(isRolloutStream)
      .map(parseRolloutId)
      .filter(
        (id) => coversCluster(cluster, id.cluster) && id.namespace === (namespace ?? id.namespace),
      )
      .filter((id) => this.access.allows(caller, permission, id));
    return inBatches(ids);
  }
}
