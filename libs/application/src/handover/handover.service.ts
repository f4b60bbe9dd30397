import { Inject, Injectable } from '@nestjs/common';
import type { RolloutId } from '@sluice/domain';
import { appendUnconditionally, EventLog } from '@sluice/event-store';
import PQueue from 'p-queue';
import { Access } from '../access/access';
import { originOf, type Caller } from '../caller';
import { ClusterAdapters } from '../clusters';
import { NeedsCommit, type HandoverFile, type HandoverFinding, type Move } from './handover';

export interface HandoverRequest extends Move {
  readonly dryRun: boolean;
}

export interface Handed extends RolloutId {
  readonly result: 'accepted' | 'unchanged' | 'needs-commit';
  readonly message: string;
  readonly differences: readonly HandoverFinding[];
  readonly files: readonly HandoverFile[];
}

const WAYS = {
  adopt: { step: 'adopt', done: 'adopted', already: 'Sluice has it already' },
  disown: { step: 'disown', done: 'disowned', already: 'Sluice does not have it' },
  'to-deployment': {
    step: 'toDeployment',
    done: 'is being handed over to its Deployment',
    already: 'its Deployment has been asked to take over already',
  },
} as const;

/** Moves one Rollout object from Argo to Sluice, back again, or on to a Deployment. */
@Injectable()
export class HandoverService {
  /** All requests go to one stream, so those that were appended at once would race for it. */
  private readonly appends = new PQueue({ concurrency: 1 });

  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ClusterAdapters) private readonly adapters: ClusterAdapters,
  ) {}

  async move(id: RolloutId, request: HandoverRequest, caller: Caller): Promise<Handed> {
    const { direction, dryRun, to } = request;
    const { step, done, already } = WAYS[direction];
    this.access.require(caller, 'administer', id);
    const { handover } = this.adapters.of(id.cluster);
    const moves = await handover[step](id, true, to);
    const answer = async (result: Handed['result'], message: string): Promise<Handed> => {
      const { differences, files, isTracked } = await handover.review(id, request);
      const needsCommit = isTracked && result === 'accepted';
      return { ...id, result: needsCommit ? 'needs-commit' : result, message, differences, files };
    };
    const plain = { ...id, differences: [], files: [] };
    // Whoever has lost the reply with the Deployment in it gets that again.
    const hasFiles = direction === 'to-deployment';
    if (!moves) {
      const message = `unchanged: ${already}`;
      return hasFiles ? answer('unchanged', message) : { ...plain, result: 'unchanged', message };
    }
    if (dryRun) return answer('accepted', `${done} (dry run)`);

    // Whoever skips the dry run must still hear of an alert that goes silent.
    const { differences } =
      direction === 'adopt' ? await handover.review(id, { direction, isBrief: true }) : plain;

    // The rollout's own stream will hear of it from the object, which does not know who asked.
    const event = { type: 'HandoverRequested', schemaVersion: 1, data: { ...id, direction } };
    await this.appends.add(() =>
      appendUnconditionally(this.log, '@handover', event, originOf(caller)),
    );
    try {
      await handover[step](id, false, to);
    } catch (error) {
      if (error instanceof NeedsCommit) return answer('needs-commit', error.message);
      throw error;
    }
    return hasFiles
      ? answer('accepted', done)
      : { ...plain, differences, result: 'accepted', message: done };
  }
}
