import {
  formatRolloutId,
  GATE_POLL_MS,
  membersOfTrain,
  nextStageOf,
  planRun,
  reasonFor,
  runAhead,
  TRAIN_STREAMS,
  unfinishedRuns,
  upstreamsOf,
  type Report,
  type TrainReport,
  type TrainRun,
  type TrainView,
  type TrainWork,
} from '@sluice/domain';
import type { EventLog, FinishedPass, ReconcileSchedule } from '@sluice/event-store';
import { SAGA, type Process, type RolloutRepository, type Wake } from '@sluice/saga';
import { inBatches } from '../batches';
import { executeCommand } from '../rollouts/execute-command';
import { tokenIdOf, TokenStore } from '../tokens/token-store';

/** A pass gives way to other streams after this many. */
const MAX_ROUNDS = 20;
/** More at once would fill the database's pool ahead of an abort. */
const COMMANDS_AT_ONCE = 5;

interface TrainProcessOptions {
  readonly log: EventLog;
  readonly schedule: Pick<ReconcileSchedule, 'reports'>;
  readonly repository: RolloutRepository;
  readonly wake: Wake;
}

/** Runs a train's oldest unfinished run. It reads and writes only the log, so no cluster can hold it up. */
export class TrainProcess implements Process {
  constructor(private readonly options: TrainProcessOptions) {}

  async pass(stream: string, report: unknown): Promise<FinishedPass | undefined> {
    if (!stream.startsWith(TRAIN_STREAMS)) return undefined;
    const { trains } = this.options.repository;
    const name = stream.slice(TRAIN_STREAMS.length);
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const loaded = await trains.load(name);
      const { state, version, now } = loaded;
      const [run, ...queued] = state ? unfinishedRuns(state) : [];
      if (!run) return { version, report: null, dueInMs: Infinity };
      const plan = planRun({ ...(await this.observe(name, run, now)), queued });
      if ('record' in plan) {
        const events = plan.record.map((event) => ({ ...event, run: run.number }));
        const isStored = await trains.append(name, loaded, events, SAGA);
        if (isStored && events.some(({ type }) => type === 'RunEnded')) await this.wakeQueued();
      } else if (plan.commands.length > 0) {
        await this.command(run, plan.commands);
      } else {
        const { message, gates, until = Infinity } = plan;
        const waiting: TrainReport = { version, run: run.number, message, gates };
        // Members wake it. The poll is for a wake-up that is lost, and for what else a gate depends on.
        return { version, report: waiting, dueInMs: Math.min(GATE_POLL_MS, until - now) };
      }
    }
    return { report, dueInMs: 0 };
  }

  private async observe(
    train: string,
    run: TrainRun,
    now: number,
  ): Promise<Omit<TrainView, 'queued'>> {
    const { log, schedule, repository } = this.options;
    const members = membersOfTrain(run.spec);
    const upstreams = upstreamsOf(nextStageOf(run)?.gates ?? []);
    const moving = (run.stop ? members : (run.current?.members ?? [])).map(formatRolloutId);
    const reports = (moving.length > 0 ? await schedule.reports(moving) : []) as (
      Report | undefined
    )[];
    const token = tokenIdOf(run.by);
    // A run that it has superseded may have had other members.
    const inherited = run.promoted
      .filter((each) => each.run !== run.number)
      .map(({ rollout }) => rollout);
    return {
      train,
      run,
      now,
      rollouts: await repository.statesOf([...members, ...upstreams, ...inherited]),
      reports: new Map(moving.map((stream, index) => [stream, reports[index]])),
      ahead: run.startedAt === undefined ? runAhead(await repository.trains.all(), run) : undefined,
      // One that has only expired has not been taken away: a pipeline's token lasts for minutes.
      isRevoked: !!token && !!(await new TokenStore(log).find(token))?.revoked,
    };
  }

  private async command(run: TrainRun, commands: TrainWork['commands']): Promise<void> {
    const { repository, wake } = this.options;
    for (const batch of inBatches(commands, COMMANDS_AT_ONCE)) {
      const sent = batch.map(async ({ id, command }) => {
        const origin = { actor: run.by, source: 'train', reason: reasonFor(command, id, run.stop) };
        await executeCommand(repository, id, command, origin);
        wake(formatRolloutId(id));
      });
      await Promise.all(sent);
    }
  }

  private async wakeQueued(): Promise<void> {
    const { repository, wake } = this.options;
    for (const train of await repository.trains.all())
      if (unfinishedRuns(train).length > 0) wake(TRAIN_STREAMS + train.name);
  }
}
