import { Inject, Injectable } from '@nestjs/common';
import {
  formatRolloutId,
  imagesFor,
  membersOfTrain,
  TRAIN_STREAMS,
  type RolloutId,
  type Train,
} from '@sluice/domain';
import {
  cycleIn,
  referencesOf,
  unknownMembers,
  type ManifestTrain,
  type TrainFault,
} from '@sluice/manifest';
import { RolloutRepository } from '@sluice/saga';
import { Access, type Permission } from '../access/access';
import { originOf, type Caller } from '../caller';
import { Invalid, NotFound } from '../errors';
import type { Idempotency } from '../rollouts/idempotency';
import { ReconcileTrigger } from '../rollouts/reconcile-trigger';
import type { Submitted } from '../manifests/read-rollouts';
import {
  executeTrainCommand,
  type TrainCommandSource,
  type TrainExecuted,
} from './execute-train-command';

/** A rollout with a revision that waits reads every train. */
const MOST_TRAINS = 500;

export class UnknownTrain extends NotFound {
  constructor(name: string) {
    super(`there is no train ${name}`);
  }
}

/** A train belongs to no namespace. A role counts for it where it is held for every member. */
@Injectable()
export class TrainService {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(ReconcileTrigger) private readonly trigger: ReconcileTrigger,
  ) {}

  allows(caller: Caller, permission: Permission, ids: readonly RolloutId[]): boolean {
    return this.restricted(caller, ids).every((id) => this.access.allows(caller, permission, id));
  }

  require(caller: Caller, permission: Permission, ids: readonly RolloutId[]): void {
    for (const id of this.restricted(caller, ids)) this.access.require(caller, permission, id);
  }

  /** An admin can still mend a train with a member that has been taken off the operator's lists. */
  private restricted(caller: Caller, ids: readonly RolloutId[]): readonly RolloutId[] {
    return ids.filter(({ cluster }) => !this.access.administersAll(caller, cluster));
  }

  async execute(
    name: string,
    wanted: TrainCommandSource,
    caller: Caller,
    idempotency?: Idempotency,
  ): Promise<TrainExecuted> {
    const executed = await executeTrainCommand(
      this.repository,
      name,
      wanted,
      originOf(caller),
      idempotency,
    );
    this.trigger.hurry(TRAIN_STREAMS + name);
    return executed;
  }

  /** What is wrong with a train, given the rollouts that there are and those that are applied with it. */
  async faultsOf(
    { name, spec }: ManifestTrain,
    pending: readonly Submitted[],
    caller: Caller,
  ): Promise<readonly TrainFault[]> {
    const { repository } = this;
    const references = referencesOf(spec).map(({ id }) => id);
    const others = await repository.trains.all();
    const present = others.find((each) => each.name === name);
    this.requireAdmin(caller, present, { name, spec });
    this.require(caller, 'view', references);
    if (!present && others.length >= MOST_TRAINS)
      return [
        {
          path: ['metadata', 'name'],
          message: `there are ${MOST_TRAINS} trains, which is the limit`,
        },
      ];
    const states = await repository.statesOf(references);
    const settingsOf = (id: RolloutId): Submitted['spec']['settings'] | undefined => {
      const applied = pending.find((each) => formatRolloutId(each.id) === formatRolloutId(id));
      const state = states.get(formatRolloutId(id));
      return (
        applied?.spec.settings ??
        (state?.standing === 'removed' ? undefined : state?.config.settings)
      );
    };
    return [
      ...unknownMembers(
        spec,
        (id) => !!settingsOf(id),
        'that Sluice runs; apply or adopt it first',
      ),
      ...cycleIn(spec, (id) => [
        ...(settingsOf(id)?.gates ?? []),
        ...repository.gates.configured(id),
      ]),
    ];
  }

  apply(
    { name, spec }: ManifestTrain,
    caller: Caller,
    idempotency?: Idempotency,
  ): Promise<TrainExecuted> {
    const wanted: TrainCommandSource = (present) => {
      this.requireAdmin(caller, present, { name, spec });
      return { type: 'apply', spec };
    };
    return this.execute(name, wanted, caller, idempotency);
  }

  /** Also for the members that it has now, or one team could take another's gates away. */
  private requireAdmin(caller: Caller, ...trains: readonly (ManifestTrain | undefined)[]): void {
    this.require(
      caller,
      'administer',
      trains.flatMap((each) => (each ? membersOfTrain(each.spec) : [])),
    );
  }

  /** A run with a mistyped image must not pass for one that had nothing to do. */
  async checkRun({ spec }: Train, images: readonly string[]): Promise<void> {
    const members = membersOfTrain(spec);
    const states = await this.repository.statesOf(members);
    const used = members.flatMap((id) => {
      const state = states.get(formatRolloutId(id));
      const name = formatRolloutId(id);
      if (!state || state.standing === 'removed') throw new Invalid(`there is no rollout ${name}`);
      if (!state.stable)
        throw new Invalid(
          `${name} has yet to finish its first release, so it has nothing to go back to`,
        );
      return imagesFor(state, state.requested, images);
    });
    const stray = images.find((image) => !used.includes(image));
    if (stray)
      throw new Invalid(`no rollout of the train has a container from the repository of ${stray}`);
  }
}
