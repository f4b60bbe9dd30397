import { Inject, Injectable } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Page, RunStatus, TrainEntry, TrainStatus } from '@sluice/client';
import {
  decodeTrainEvent,
  describeTrainEvent,
  formatNamespace,
  formatRolloutId,
  freezeInForce,
  membersOfTrain,
  runStatusOf,
  TRAIN_STREAMS,
  type Train,
  type TrainReport,
  type TrainRun,
} from '@sluice/domain';
import { ReconcileSchedule } from '@sluice/event-store';
import { foldTrain, RolloutRepository } from '@sluice/saga';
import type { Caller } from '../caller';
import { NotFound } from '../errors';
import { CallerQuery, type Paged } from '../messages';
import { TrainService, UnknownTrain } from './train.service';

export class ListTrains extends CallerQuery<object, Page<TrainStatus>> {}

export class GetTrain extends CallerQuery<{ train: string }, TrainStatus> {}

/** With `at`, a version or an RFC 3339 time, as it was then. */
export class GetRun extends CallerQuery<{ train: string; run: number; at?: string }, RunStatus> {}

export class GetTrainHistory extends CallerQuery<
  { train: string; run?: number } & Paged,
  Page<TrainEntry>
> {}

@Injectable()
export class TrainStatusService {
  constructor(
    @Inject(TrainService) private readonly trains: TrainService,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
  ) {}

  /** An earlier run may have had other members. */
  isVisible({ spec }: Train | TrainRun, caller: Caller): boolean {
    return this.trains.allows(caller, 'view', membersOfTrain(spec));
  }

  /** Also one that has been removed, since its history stays. */
  async load(
    name: string,
    caller: Caller,
  ): Promise<{ train: Train; version: number; report?: TrainReport }> {
    // The report first: it must never be newer than the state that it is read against.
    const report = (await this.schedule.report(TRAIN_STREAMS + name)) as TrainReport | undefined;
    const { state: train, version } = await this.repository.trains.load(name);
    if (!train) throw new UnknownTrain(name);
    this.trains.require(caller, 'view', membersOfTrain(train.spec));
    return { train, version, report: report?.version === version ? report : undefined };
  }

  async statusOf(name: string, caller: Caller): Promise<TrainStatus> {
    const { train, version, report } = await this.load(name, caller);
    if (train.isRemoved) throw new UnknownTrain(name);
    const { stages, onFailure, onNewRun } = train.spec;
    const runs = train.runs.filter((run) => this.isVisible(run, caller)).reverse();
    return {
      name,
      version,
      onFailure,
      onNewRun,
      stages: stages.map((stage) => ({
        ...stage,
        gates: stage.gates.map(({ kind, name }) => ({ kind, name })),
      })),
      runs: runs.map((run) => runStatusOf(run, report)),
    };
  }
}

@QueryHandler(ListTrains)
export class ListTrainsHandler implements IQueryHandler<ListTrains> {
  constructor(
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(TrainStatusService) private readonly statuses: TrainStatusService,
  ) {}

  async execute({ caller }: ListTrains): Promise<Page<TrainStatus>> {
    const items = [];
    for (const train of await this.repository.trains.all()) {
      if (!this.statuses.isVisible(train, caller)) continue;
      const { runs, ...status } = await this.statuses.statusOf(train.name, caller);
      items.push({ ...status, runs: runs.filter(({ endedAt }, index) => index === 0 || !endedAt) });
    }
    return { items };
  }
}

@QueryHandler(GetTrain)
export class GetTrainHandler implements IQueryHandler<GetTrain> {
  constructor(
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(TrainStatusService) private readonly statuses: TrainStatusService,
  ) {}

  async execute({ input, caller }: GetTrain): Promise<TrainStatus> {
    const status = await this.statuses.statusOf(input.train, caller);
    return { ...status, freezes: await this.freezesOf(status) };
  }

  private async freezesOf({ stages }: TrainStatus): Promise<TrainStatus['freezes']> {
    const members = stages.flatMap(({ rollouts }) => rollouts);
    const [states, { freezes }, now] = await Promise.all([
      this.repository.statesOf(members),
      this.repository.freezes.all(),
      this.repository.now(),
    ]);
    return members.flatMap((id) => {
      const own = states.get(formatRolloutId(id))?.freeze;
      const freeze = freezeInForce([own, freezes.get(formatNamespace(id))], now);
      return freeze ? { ...id, ...freeze } : [];
    });
  }
}

@QueryHandler(GetRun)
export class GetRunHandler implements IQueryHandler<GetRun> {
  constructor(
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(TrainStatusService) private readonly statuses: TrainStatusService,
  ) {}

  async execute({ input: { train: name, run: number, at }, caller }: GetRun): Promise<RunStatus> {
    const { train, report } = await this.statuses.load(name, caller);
    const kept = at === undefined ? train.runs.find((each) => each.number === number) : undefined;
    const run = kept ?? (await this.replay(name, number, at));
    if (!run || !this.statuses.isVisible(run, caller))
      throw new NotFound(`the train ${name} has no run ${number}${at ? ` at ${at}` : ''}`);
    return runStatusOf(run, kept && report);
  }

  private async replay(name: string, number: number, at?: string): Promise<TrainRun | undefined> {
    const isVersion = /^\d+$/.test(at ?? '');
    let [train, run]: [Train?, TrainRun?] = [];
    for (const stored of await this.repository.trains.eventsOf(name)) {
      if (at && (isVersion ? stored.version > Number(at) : stored.at > Date.parse(at))) break;
      train = foldTrain(train, stored);
      run = train.runs.find((each) => each.number === number) ?? run;
    }
    return run;
  }
}

@QueryHandler(GetTrainHistory)
export class GetTrainHistoryHandler implements IQueryHandler<GetTrainHistory> {
  constructor(
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(TrainStatusService) private readonly statuses: TrainStatusService,
  ) {}

  async execute({ input, caller }: GetTrainHistory): Promise<Page<TrainEntry>> {
    const { train: name, cursor = 0, limit } = input;
    await this.statuses.load(name, caller);
    const items: TrainEntry[] = [];
    let train: Train | undefined;
    for (const stored of await this.repository.trains.eventsOf(name)) {
      const [before, event] = [train, decodeTrainEvent(stored)];
      train = foldTrain(before, stored);
      const run = 'run' in event ? event.run : undefined;
      if (stored.version <= Number(cursor) || run !== (input.run ?? run)) continue;
      const subject = train.runs.find(({ number }) => number === run) ?? train;
      if (!this.statuses.isVisible(subject, caller)) continue;
      if (items.length === limit) return { items, nextCursor: String(items.at(-1)?.version) };
      const { version, type, origin } = stored;
      const summary = describeTrainEvent(event, before);
      items.push({ version, at: new Date(stored.at).toISOString(), type, run, summary, ...origin });
    }
    return { items };
  }
}
