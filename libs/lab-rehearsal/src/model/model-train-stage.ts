import {
  decodeTrainEvent,
  DEFAULT_CLUSTER,
  describeTrainEvent,
  evolveTrain,
  formatRolloutId,
  TRAIN_STREAMS,
  type RolloutId,
  type Train,
  type TrainCommand,
} from '@sluice/domain';
import { seededRandom, type JsonObject, type TranscriptEntry } from '@sluice/lab-world';
import { formatFinding, readManifests } from '@sluice/manifest';
import { messageOf } from '@sluice/util';
import { directOffline } from '../scenario/offline-command';
import type { MetricService, RolloutStage } from '../scenario/stage';
import { clustersOf } from '../train/load';
import type { OpenTrainStage, RunCommand, RunView, TrainHandle } from '../train/stage';
import { syncOnModel } from './admission';
import { ModelClusters } from './model-clusters';
import { historyOf } from './model-sluice';
import { carry } from './model-stage';
import { offline } from './worker';

export const openModelTrainStage: OpenTrainStage = async ({ members }) => {
  const lab = new ModelClusters(clustersOf(members));
  const { clock, fleet } = lab;
  const metrics = new Map<string, MetricService>();
  fleet.metrics = ({ url }) => (metrics.get(url.origin) ?? offline)(url.pathname);
  return {
    clock,
    train: new ModelTrain(lab),
    stageOf: (id) => memberStage(lab, id, metrics),
    crash: () => fleet.crash(),
    killWorker: async () => fleet.killOne(),
    setApiServer: async (cluster, state) => lab.cluster(cluster).setApiServer(state),
    awsCalls: () => lab.all.reduce((total, { elbv2 }) => total + elbv2.calls, 0),
    findings: () => lab.errors.map((error) => `a worker has failed: ${messageOf(error)}`),
    run: (story) => lab.run(() => story),
    // The end of `run` has stopped everything.
    close: () => Promise.resolve(),
  };
};

function memberStage(
  lab: ModelClusters,
  id: RolloutId,
  metrics: Map<string, MetricService>,
): RolloutStage {
  const { cluster = DEFAULT_CLUSTER, namespace } = id;
  const world = lab.cluster(cluster).openWorld(namespace);
  const random = seededRandom(2);
  return {
    world,
    controller: {
      apply: async (rollout) => void (await lab.apply(cluster, rollout, namespace)),
      direct: async (command) => void (await lab.execute(id, command)),
      status: () => lab.status(id),
      history: async () =>
        historyOf(lab.store.events.filter(({ stream }) => stream === formatRolloutId(id))),
      crash: () => lab.fleet.crash(),
      setDatabase: () => Promise.reject(new Error('a member has no database of its own')),
      directOffline: (command) => directOffline(lab.cluster(cluster).kube, id, command),
    },
    send: (call) => carry(world, call, random),
    sync: (kind, name, patch) => syncOnModel(world, kind, name, patch),
    async serveMetrics(answer) {
      const url = `http://${namespace}.metrics.example`;
      metrics.set(url, answer);
      return url;
    },
  };
}

class ModelTrain implements TrainHandle {
  private name = '';
  private approvers = 0;

  constructor(private readonly lab: ModelClusters) {}

  async apply(object: JsonObject): Promise<void> {
    const file = { file: 'train.json', text: JSON.stringify(object) };
    const {
      trains: [train],
      findings,
    } = readManifests([file], { knowsRollouts: true });
    if (!train) throw new Error(findings.map(formatFinding).join('; '));
    this.name = train.name;
    await this.execute({ type: 'apply', spec: train.spec });
  }

  direct(command: RunCommand): Promise<void> {
    if (command.type === 'run') return this.execute({ ...command, by: 'lab' });
    if (command.type === 'abort') return this.execute({ ...command, hold: false });
    const { type, run, stage } = command;
    return this.execute(
      type === 'approve'
        ? { type, run, stage, by: `approver-${++this.approvers}` }
        : { type, run, stage, approvals: false },
    );
  }

  private async execute(command: TrainCommand): Promise<void> {
    const { result, message } = await this.lab.commandTrain(this.name, command);
    if (result === 'refused') throw new Error(message);
  }

  async newestRun(): Promise<RunView | undefined> {
    return (await this.lab.runsOf(this.name))[0];
  }

  async history(): Promise<readonly TranscriptEntry[]> {
    let state: Train | undefined;
    return this.lab.store.events
      .filter(({ stream }) => stream === TRAIN_STREAMS + this.name)
      .map((stored) => {
        const [before, event] = [state, decodeTrainEvent(stored)];
        state = evolveTrain(before, event, { ...stored, name: this.name });
        return { at: stored.at, describe: () => describeTrainEvent(event, before) };
      });
  }
}
