import { TokenStore } from '@sluice/application';
import { parseRolloutId, type Command, type TrainCommand } from '@sluice/domain';
import { LogUnavailable } from '@sluice/event-store';
import { FOR_SLUICE, type ModelClusters } from '@sluice/lab-rehearsal';
import type { JsonObject } from '@sluice/lab-world';
import { formatFinding, readManifests } from '@sluice/manifest';
import {
  imageOf,
  repositoryOf,
  REQUESTER,
  type Action,
  type Member,
  type TrainTrial,
} from './trial';

/** What one gate holds. */
export interface Held {
  readonly kind: string;
  approve(by: string): Promise<unknown>;
  override(approvals: boolean): Promise<unknown>;
}

/** The people, the pipeline and the Git repository of a trial. */
export class TrainOperator {
  /** Commits and ends of outages that are still to come. */
  pending = 0;
  private restore = (): void => undefined;

  constructor(
    private readonly trial: TrainTrial,
    private readonly lab: ModelClusters,
  ) {}

  async applyMembers(): Promise<void> {
    for (const member of this.trial.members) {
      const { cluster } = parseRolloutId(member.id);
      if (member.isTracked) this.lab.cluster(cluster).api.create('Rollout', rolloutOf(member));
      else await this.lab.apply(cluster ?? 'default', rolloutOf(member));
    }
  }

  /** A first release passes gates too, and is not what a trial is about. */
  async applyGatesAndTrains(): Promise<void> {
    for (const member of this.trial.members.filter(({ gates }) => gates.length > 0)) {
      const { cluster, name } = parseRolloutId(member.id);
      const object = rolloutOf(member, { 'sluice/gates': JSON.stringify(member.gates) });
      if (member.isTracked) this.lab.cluster(cluster).api.patch('Rollout', 'lab', name, object);
      else await this.lab.apply(cluster ?? 'default', object);
    }
    for (const { name, ...plan } of this.trial.trains) {
      const spec = { ...plan, gitTimeout: '3m' };
      const text = JSON.stringify({
        apiVersion: 'sluice/v1',
        kind: 'Train',
        metadata: { name },
        spec,
      });
      const { trains, findings } = readManifests([{ file: name, text }], { knowsRollouts: true });
      if (!trains[0]) throw new Error(findings.map(formatFinding).join('; '));
      await this.lab.commandTrain(name, { type: 'apply', spec: trains[0].spec });
    }
  }

  /** While the database is away, a command is refused, and nobody gives it again. */
  async act(action: Action): Promise<void> {
    await this.perform(action).catch((error: unknown) => {
      if (!(error instanceof LogUnavailable)) throw error;
    });
  }

  private async perform(action: Action): Promise<unknown> {
    const { lab } = this;
    switch (action.do) {
      case 'run': {
        const { train, images, commit } = action;
        await lab.commandTrain(train, { type: 'run', images, by: REQUESTER });
        const stages = this.trial.trains.find(({ name }) => name === train)?.stages ?? [];
        const tracked = stages
          .flatMap(({ rollouts }) => rollouts)
          .filter((id) => this.isTracked(id));
        if (commit !== undefined)
          this.later(commit, () =>
            tracked.forEach((id) => images.forEach((image) => this.commit(id, image))),
          );
        return;
      }
      case 'runRevoked': {
        const [tokens, origin] = [new TokenStore(lab.store), { actor: 'admin', source: 'lab' }];
        const { id } = await tokens.issue(REQUESTER, [], 60_000, origin);
        const { train, images } = action;
        await lab.commandTrain(train, { type: 'run', images, by: `${REQUESTER} (token ${id})` });
        await lab.wait(1);
        return tokens.revoke(id, origin);
      }
      case 'abortRun': {
        const run = (await lab.runsOf(action.train)).findLast(({ endedAt }) => !endedAt)?.number;
        return run && lab.commandTrain(action.train, { type: 'abort', run, hold: action.hold });
      }
      case 'skip':
        return lab.commandTrain(action.train, {
          type: 'skip',
          run: 1,
          member: parseRolloutId(action.member),
        });
      case 'approve':
        for (const held of await this.held()) await held.approve(action.by);
        return;
      case 'override':
        return (await this.held())[0]?.override(action.approvals);
      case 'deploy':
        return this.isTracked(action.member)
          ? this.commit(action.member, action.image)
          : this.command(action.member, { type: 'setImage', container: '*', image: action.image });
      case 'scale':
        return this.command(action.member, { type: 'scale', replicas: action.replicas });
      case 'kill':
        return lab.fleet.killOne();
      case 'backup':
        return (this.restore = lab.store.backUp());
      case 'restore':
        void lab.fleet.crash();
        return this.restore();
      case 'database':
        lab.setDatabase('down');
        return this.later(action.forMs, () => lab.setDatabase('up'));
      case 'apiServer': {
        const cluster = lab.cluster(parseRolloutId(action.member).cluster);
        cluster.setApiServer('down');
        return this.later(action.forMs, () => cluster.setApiServer('up'));
      }
      default:
        return this.command(action.member, { type: action.do });
    }
  }

  /** As the statuses tell it. */
  async held(): Promise<readonly Held[]> {
    const held: Held[] = [];
    for (const { name: train } of this.trial.trains) {
      const send = (command: TrainCommand): Promise<unknown> =>
        this.lab.commandTrain(train, command);
      for (const { number: run, stages } of await this.lab.runsOf(train))
        for (const { name: stage, gates } of stages)
          for (const { kind } of gates)
            held.push({
              kind,
              approve: (by) => send({ type: 'approve', run, stage, by }),
              override: (approvals) => send({ type: 'override', run, stage, approvals }),
            });
    }
    for (const { id } of this.trial.members) {
      for (const { kind, revision } of (await this.lab.status(parseRolloutId(id)))?.gates ?? [])
        held.push({
          kind,
          approve: (by) =>
            this.command(id, { type: 'approve', revision, by, requesters: [REQUESTER] }, by),
          override: (approvals) =>
            this.command(id, { type: 'override', approvals, revision }, 'admin'),
        });
    }
    return held;
  }

  private command(member: string, command: Command, actor = REQUESTER): Promise<unknown> {
    return this.lab.execute(parseRolloutId(member), command, actor);
  }

  private isTracked(member: string): boolean {
    return this.trial.members.some(({ id, isTracked }) => id === member && isTracked);
  }

  private commit(member: string, image: string): void {
    const { cluster, name } = parseRolloutId(member);
    if (!image.startsWith(imageOf(name, ''))) return;
    const spec = { template: { spec: { containers: [containerOf(image)] } } };
    this.lab.cluster(cluster).api.patch('Rollout', 'lab', name, { spec });
  }

  private later(ms: number, act: () => void): void {
    this.pending++;
    this.lab.clock.after(ms, () => {
      this.pending--;
      act();
    });
  }
}

const containerOf = (image: string): object => ({ name: 'app', image });

function rolloutOf(
  { id, pauses, isTracked }: Member,
  annotations = {},
): JsonObject & { metadata: JsonObject & { name: string } } {
  const name = repositoryOf(id);
  const tracking = `shop:argoproj.io/Rollout:lab/${name}`;
  const steps = pauses.flatMap((duration) => [{ setWeight: 50 }, { pause: { duration } }]);
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    metadata: {
      name,
      namespace: 'lab',
      labels: FOR_SLUICE,
      annotations: {
        'sluice/settle': '2s',
        ...(isTracked && { 'argocd.argoproj.io/tracking-id': tracking }),
        ...annotations,
      },
    },
    spec: {
      replicas: 1,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [containerOf(imageOf(name, 'v1'))] },
      },
      strategy: { canary: { steps } },
    },
  };
}
