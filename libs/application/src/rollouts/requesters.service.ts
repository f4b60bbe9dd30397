import { Inject, Injectable } from '@nestjs/common';
import type { Status } from '@sluice/client';
import { formatRolloutId, type Rollout } from '@sluice/domain';
import { RolloutRepository } from '@sluice/saga';
import { requestersOf } from './requesters';

const MOST_KEPT = 10_000;

/** Finding them takes a whole stream, and a gate is polled for days. So they are kept until the next request. */
@Injectable()
export class RequestersService {
  private readonly known = new Map<string, readonly string[]>();

  constructor(@Inject(RolloutRepository) private readonly repository: RolloutRepository) {}

  async addTo(gates: Status['gates'], state: Rollout): Promise<Status['gates']> {
    const all = [];
    for (const gate of gates)
      all.push(
        gate.approvals ? { ...gate, requestedBy: await this.of(state, gate.revision) } : gate,
      );
    return all;
  }

  private async of({ id, requestVersion }: Rollout, revision: number): Promise<readonly string[]> {
    const key = `${formatRolloutId(id)} ${revision} ${requestVersion}`;
    const requesters =
      this.known.get(key) ?? requestersOf(await this.repository.eventsAfter(id, 0), revision);
    if (this.known.size >= MOST_KEPT) this.known.clear();
    this.known.set(key, requesters);
    return requesters;
  }
}
