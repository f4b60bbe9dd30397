import { Inject, Injectable } from '@nestjs/common';
import type { Mask } from '@sluice/audit';
import type { Status } from '@sluice/client';
import {
  formatNamespace,
  formatRolloutId,
  type Freeze,
  freezeInForce,
  membershipsIn,
  type Report,
  type RolloutId,
  statusOf,
} from '@sluice/domain';
import { ReconcileSchedule } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { VisibilityService } from '../access/visibility.service';
import type { Caller } from '../caller';
import { RequestersService } from './requesters.service';

@Injectable()
export class StatusService {
  constructor(
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(RequestersService) private readonly requesters: RequestersService,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {}

  /** Reads the namespaces' freezes and the trains once, for however many batches follow. */
  async readerFor(caller: Caller): Promise<(ids: readonly RolloutId[]) => Promise<Status[]>> {
    const { freezes } = await this.repository.freezes.all();
    const mask = this.visibility.maskFor(caller);
    const runsOf = membershipsIn(await this.repository.trains.all());
    return (ids) => this.read(mask, ids, (namespace) => freezes.get(namespace), runsOf);
  }

  /** Undefined if there is no such rollout. */
  async find(id: RolloutId, caller: Caller): Promise<Status | undefined> {
    const freeze = await this.repository.freezes.of(formatNamespace(id));
    const runsOf = membershipsIn(await this.repository.trains.all());
    const [status] = await this.read(this.visibility.maskFor(caller), [id], () => freeze, runsOf);
    return status;
  }

  private async read(
    mask: Mask,
    ids: readonly RolloutId[],
    freezeOf: (namespace: string) => Freeze | undefined,
    runsOf: ReturnType<typeof membershipsIn>,
  ): Promise<Status[]> {
    // The reports first: one must never be newer than the state that it is read against.
    const reports = (await this.schedule.reports(ids.map(formatRolloutId))) as (
      Report | undefined
    )[];
    const loads = await this.repository.loadMany(ids);
    const statuses: Status[] = [];
    for (const [index, id] of ids.entries()) {
      const loaded = loads[index];
      if (loaded instanceof Error) statuses.push(unreadable(id, loaded));
      else if (loaded?.state && loaded.state.standing !== 'removed') {
        const { state, report } = await mask.standing(loaded.state, reports[index]);
        const status = statusOf(state, report, loaded.now, freezeOf(formatNamespace(id)));
        const runs = runsOf(state);
        statuses.push({
          ...status,
          ownFreeze: freezeInForce([state.freeze], loaded.now),
          gates: await this.requesters.addTo(status.gates, state),
          runs: runs.length > 0 ? runs : undefined,
        });
      }
    }
    return statuses;
  }
}

function unreadable(id: RolloutId, cause: Error): Status {
  return {
    ...id,
    version: 0,
    phase: 'Degraded',
    message: `halted: ${cause.message}`,
    strategy: 'canary',
    owner: 'api',
    replicas: 0,
    paused: false,
    gates: [],
    goalVersion: 0,
    requestVersion: 0,
    onNewRevision: 'supersede',
    containers: [],
    steps: [],
    revisions: [],
    analyses: [],
  };
}
