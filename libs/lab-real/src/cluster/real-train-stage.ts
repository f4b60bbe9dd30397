import { ApiError, ServerUnreachable, SluiceClient } from '@sluice/client';
import { DEFAULT_CLUSTER, EVERY_CLUSTER } from '@sluice/domain';
import {
  clustersOf,
  type RunCommand,
  type RunView,
  type TrainHandle,
  type TrainScenario,
  type TrainStage,
} from '@sluice/lab-rehearsal';
import { wallClock, type JsonObject, type TranscriptEntry } from '@sluice/lab-world';
import type { BinariesOptions } from './binaries';
import { RealClusters } from './real-clusters';
import type { SluiceController } from './sluice-controller';
import type { SluiceServer } from './sluice-server';

/** A control plane for each of the train's clusters. Rejects with `BinariesUnavailable`. */
export async function openRealTrainStage(
  scenario: TrainScenario,
  options: BinariesOptions = {},
): Promise<TrainStage> {
  const { members } = scenario;
  const lab = await RealClusters.start(
    clustersOf(members),
    {},
    members.map(({ id }) => id),
    options,
  );
  try {
    return { ...(await trainStageOn(lab, scenario)), close: () => lab.stop() };
  } catch (error) {
    await lab.stop();
    throw error;
  }
}

/** `lab` must have been started with the members' namespaces, and outlives the stage. */
export async function trainStageOn(
  lab: RealClusters,
  { script }: TrainScenario,
): Promise<TrainStage> {
  const { sluice } = lab;
  const startWorker = (): SluiceServer => sluice.startServer({ SLUICE_ROLES: 'worker' });
  // The server is a worker too, so this is the second.
  let worker = script.some(({ step }) => step === 'killWorker') ? startWorker() : undefined;
  await worker?.url;
  const killWorker = async (): Promise<void> => {
    await worker?.stop('SIGKILL');
    worker &&= startWorker();
    await worker?.url;
  };
  return {
    clock: wallClock,
    train: new ApiTrain(sluice),
    stageOf: ({ cluster = DEFAULT_CLUSTER, namespace }) => lab.stageOn(cluster, namespace),
    crash: async () => void (await Promise.all([sluice.crash(), killWorker()])),
    killWorker,
    setApiServer(cluster, state) {
      const { plane } = lab.cluster(cluster);
      return state === 'down' ? plane.stopApiServer() : plane.startApiServer();
    },
    awsCalls: () => lab.all.reduce((total, { world }) => total + world.elbv2.calls, 0),
    run: (story) => story,
    close: () => Promise.resolve(),
  };
}

/** One train, handled through Sluice's REST API. */
class ApiTrain implements TrainHandle {
  private name = '';
  private approvers = 0;

  constructor(private readonly sluice: SluiceController) {}

  async apply(train: JsonObject): Promise<void> {
    const manifests = [{ file: 'train.json', text: JSON.stringify(train) }];
    const { trains } = await (await this.sluice.client()).apply({ manifests });
    this.name = trains[0]?.name ?? '';
  }

  async direct(command: RunCommand): Promise<void> {
    const { name } = this;
    const client = await (command.type === 'approve' ? this.newApprover() : this.sluice.client());
    if (command.type === 'run') await client.runTrain(name, { images: command.images });
    else if (command.type === 'abort') await client.commandRun(name, command.run, 'abort', {});
    else {
      const { type, run, stage } = command;
      await client.commandRun(name, run, type, { stage, reason: 'the scenario says so' });
    }
  }

  private async newApprover(): Promise<SluiceClient> {
    const { secret: token } = await (
      await this.sluice.client()
    ).issueToken({
      name: `approver-${++this.approvers}`,
      grants: [{ role: 'approve', cluster: EVERY_CLUSTER, namespace: '*' }],
    });
    return new SluiceClient({ server: await this.sluice.server.url, token });
  }

  async newestRun(): Promise<RunView | undefined> {
    try {
      return (await (await this.sluice.client()).train(this.name)).runs[0];
    } catch (error) {
      const isAway = error instanceof ApiError && error.problem.code === 'unavailable';
      if (isAway || error instanceof ServerUnreachable) return undefined;
      throw error;
    }
  }

  async history(): Promise<readonly TranscriptEntry[]> {
    const entries: TranscriptEntry[] = [];
    for await (const { at, summary } of (await this.sluice.client()).trainHistory(this.name))
      entries.push({ at: Date.parse(at), describe: () => summary });
    return entries;
  }
}
