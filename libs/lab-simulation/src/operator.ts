import type { Outcome } from '@sluice/domain';
import { LogUnavailable } from '@sluice/event-store';
import type { KubeObject } from '@sluice/kubernetes';
import {
  type ClusterObject,
  FOR_SLUICE,
  type Kubectl,
  type ModelSluice,
  type OperatorCommand,
  resyncRoutes,
  syncOnModel,
  tagWorkload,
} from '@sluice/lab-rehearsal';
import {
  type Demand,
  demandOf,
  isJobPod,
  isReady,
  isTerminating,
  type JsonObject,
  livePods,
  mergePatch,
  type RolloutObject,
  tagged,
  tagOf,
  versionOf,
  type World,
} from '@sluice/lab-world';
import { DatabaseLoss } from './database-loss';
import type { FaultyNetwork } from './faulty-network';
import type { Ownership } from './ownership';
import { LABELS } from './site-objects';
import { WORLD_FAULTS, type Action } from './trial';
import type { TrialJudge } from './trial-judge';

/** Makes a trial's moves, and remembers what has been asked for, as its user would. */
export class Operator {
  /** The last version that was asked for and not refused. */
  version = 'v1';
  replicas: number;
  removed = false;
  private mostReplicas: number;
  private readonly loss: DatabaseLoss;
  /** The version that the `workloadRef` had at the last undo. */
  private undoneFrom: string | undefined;
  private hasScaledObject = false;
  /** The object's resourceVersion after the last command that changed it. */
  private patchedVersion: number | undefined;
  private readonly deployed = new Set(['v1']);
  private readonly evicted = new Set<string>();
  /** The uid of each ReplicaSet that a deleted object owned, and that object's. */
  private readonly deletedSets = new Map<string, string | undefined>();
  private readonly applied: RolloutObject[] = [];

  constructor(
    private readonly world: World,
    private readonly sluice: ModelSluice,
    private readonly judge: TrialJudge,
    private readonly network: FaultyNetwork,
    private readonly objects: readonly ClusterObject[],
    public rollout: RolloutObject,
    readonly ownership: Ownership,
  ) {
    this.replicas = this.mostReplicas = rollout.spec.replicas ?? 1;
    this.loss = new DatabaseLoss(world, sluice, judge, network);
  }

  private get kubectl(): Kubectl | undefined {
    return this.ownership.kubectl;
  }

  /** A command that meets the database away is not tried again, unless it can be given offline. */
  async make(action: Action): Promise<void> {
    await this.loss.check();
    if (!WORLD_FAULTS.includes(action.do)) this.loss.forget();
    this.world.note(
      () =>
        `MOVE ${JSON.stringify({ ...action, after: undefined, pounces: undefined, intoExperiment: undefined })}`,
    );
    try {
      await this.act(action);
    } catch (error) {
      if (!(error instanceof LogUnavailable)) throw error;
      await this.actOffline(action);
    }
    this.reviewDemand();
  }

  /** The plugin's promote skips a step unless the object shows a pause, so its user goes by that. */
  async seesPause(): Promise<boolean> {
    const status = await this.sluice.status();
    // With a dead stable revision it is Degraded, at a pause as anywhere else.
    const isPaused =
      status?.phase === 'Paused' ||
      status?.steps[status.currentStep ?? -1]?.startsWith('pause') ||
      status?.message.includes('paused on');
    if (!status?.paused && !isPaused) return false;
    const object = await this.kubectl?.get();
    return !object || !!object.spec.paused || !!object.status?.pauseConditions?.length;
  }

  async isObjectUnread(): Promise<boolean> {
    const object = this.removed ? undefined : await this.kubectl?.get();
    if (!object) return false;
    if (object.status?.observedGeneration !== String(object.metadata.generation)) return true;
    if (!object.status.abort) return false;
    return !(await this.sluice.status())?.revisions.some(({ role }) => role === 'aborted');
  }

  /** Fewer replicas hold at once. More do when the world is quiet and has them. */
  reviewDemand(): void {
    const { starvation } = this.judge;
    const demandFor = (replicas: number): Demand =>
      demandOf(this.applied, replicas, this.mostReplicas);
    const quiet = this.world.settled && !this.sluice.fleet.busy && this.sluice.isCaughtUp;
    const met = quiet && !starvation.hazard(demandFor(this.replicas));
    starvation.demand = demandFor(
      met ? this.replicas : Math.min(this.replicas, starvation.demand.replicas),
    );
    if (this.judge.isOutage && met && this.isRestored) this.judge.isOutage = false;
  }

  /** The pods of a deleted object serve for a moment more, which is not the end of its outage. */
  private get isRestored(): boolean {
    const pods = this.world.mirror.all('Pod').filter((pod) => !isJobPod(pod));
    const areToStay = pods.every((pod) => !this.isDoomed(pod));
    return areToStay && pods.filter(isReady).length >= this.replicas && this.judge.servesEveryone;
  }

  /** The garbage collector spares a ReplicaSet that has lost its owner reference before it looks. */
  private isDoomed({ metadata }: KubeObject): boolean {
    const uid = metadata.ownerReferences?.[0]?.uid ?? '';
    if (!this.deletedSets.has(uid)) return false;
    const set = this.world.mirror.all('ReplicaSet').find((each) => each.metadata.uid === uid);
    return (
      !set ||
      !!set.metadata.ownerReferences?.some((owner) => owner.uid === this.deletedSets.get(uid))
    );
  }

  private async act(action: Action): Promise<unknown> {
    const { world, sluice, judge } = this;
    const needsOwner = action.do !== 'takeBack' && !WORLD_FAULTS.includes(action.do);
    if (this.ownership.isVacant && needsOwner) return;
    // An object that was given back, or scaled in an outage, wins over an edit that races its reading.
    const isEdit = ['deploy', 'scale', 'undo', 'rollback'].includes(action.do);
    const mayRace = this.ownership.isGivenBack || this.hasScaledObject;
    if (isEdit && mayRace && this.sluice.store.available && (await this.isObjectUnread())) return;
    switch (action.do) {
      case 'disown':
      case 'deleteObject':
      case 'orphan':
        return this.loseObject(action.do);
      case 'takeBack':
        return this.takeBack(action.via);
      case 'deploy':
        return this.deploy(action.version);
      case 'scale':
        return this.scale(action.replicas);
      case 'edit':
        return this.apply(action.patch);
      case 'reapply':
        return this.apply({});
      case 'undo':
        return this.goBack({ type: 'undo' });
      case 'rollback': {
        const { revisions = [] } = (await sluice.status()) ?? {};
        const target = revisions.find(({ images }) => tagOf(images[0] ?? '') === action.toVersion);
        return this.goBack({ type: 'rollback', toRevision: target?.number });
      }
      case 'remove':
        if (this.kubectl || (await this.isWorkloadBehind())) return;
        return (this.removed ||= !isRefused(await sluice.execute({ type: 'remove' })));
      case 'restart':
        return sluice.execute({ type: 'restart', delayMs: 0 });
      case 'freeze':
        return sluice.execute({ type: 'freeze', reason: 'the trial says so' });
      case 'crash':
        return void sluice.crash();
      case 'database':
        return sluice.setDatabase(action.up ? 'up' : 'down');
      case 'backup':
        return sluice.setDatabase('backup');
      case 'restore':
      case 'wipe':
        return this.ownership.isVacant || this.loss.lose(action.do, await this.hasUnreadCommand());
      case 'secondInstallation':
        return this.ownership.isVacant || this.loss.startRival();
      case 'world':
        return world.configure(action.change);
      case 'resync':
        return (
          this.hasLostLastPod ||
          resyncRoutes(world, this.objects, (kind, name, patch) =>
            syncOnModel(world, kind, name, patch),
          )
        );
      case 'relabel': {
        const metadata = { labels: action.matches ? LABELS : null };
        return world.kube.patch('HTTPRoute', world.namespace, 'second', { metadata });
      }
      case 'breakPods':
        return this.isWriting || judge.breakPods(action.version);
      case 'stopStarting':
        return world.configure({ images: { [action.version]: { neverReady: true } } });
      case 'evict': {
        const pods = world.mirror.all('Pod').filter((pod) => !isTerminating(pod) && !isJobPod(pod));
        const pod = pods[action.pod % pods.length];
        if (!pod || this.isWriting) return;
        this.evicted.add(versionOf(pod.spec));
        return judge.evict(pod);
      }
      case 'promote':
      case 'promoteFull':
      case 'abort':
      case 'retry':
        return this.kubectl
          ? this.patchStatus(this.kubectl, { type: action.do })
          : sluice.execute({ type: action.do });
      default:
        return sluice.execute({ type: action.do });
    }
  }

  private async patchStatus(kubectl: Kubectl, command: OperatorCommand): Promise<void> {
    const version = async (): Promise<number> =>
      Number((await kubectl.get()).metadata.resourceVersion);
    const before = await version();
    await kubectl.run(command);
    const after = await version();
    if (after !== before) this.patchedVersion = after;
  }

  /** Whether the object or the `workloadRef` has an edit that no worker has taken yet. */
  private async hasUnreadCommand(): Promise<boolean> {
    if (this.rollout.spec.workloadRef && (await this.requested()) !== this.version) return true;
    if (!this.kubectl) return false;
    const { status, metadata } = await this.kubectl.get();
    // A worker that has taken a patch of the status answers it with a status of its own.
    const isUnanswered = Number(metadata.resourceVersion) === this.patchedVersion;
    return isUnanswered || status?.observedGeneration !== String(metadata.generation);
  }

  private async actOffline(action: Action): Promise<void> {
    const { sluice, kubectl } = this;
    if (action.do === 'abort') await sluice.directOffline({ type: 'abort' });
    if (action.do !== 'scale') return;
    const scale = { type: 'scale', replicas: action.replicas } as const;
    // To the object, a count that it has already is no change, whatever the API has been told since.
    if (kubectl && (await kubectl.get()).spec.replicas === action.replicas) return;
    this.hasScaledObject ||= !!kubectl;
    if (kubectl) await kubectl.run(scale);
    else if (!(await sluice.directOffline(scale))) return;
    this.noteReplicas(action.replicas);
  }

  private async loseObject(how: 'disown' | 'deleteObject' | 'orphan'): Promise<void> {
    const { ownership, judge } = this;
    // An undo that has yet to be written to the Deployment would be lost with the object.
    if (await this.isWorkloadBehind()) return;
    if (how === 'disown') return ownership.disown();
    const lost = how === 'deleteObject' ? await ownership.dependents() : [];
    for (const { metadata } of lost)
      this.deletedSets.set(metadata.uid, metadata.ownerReferences?.[0]?.uid);
    if (lost.some(({ spec }) => spec.replicas !== 0)) judge.isOutage = true;
    await ownership.delete(how === 'orphan');
  }

  /** The API refuses until a worker has seen that the object is gone. */
  private async takeBack(via: 'api' | 'object'): Promise<void> {
    const { ownership, replicas } = this;
    if (!ownership.isVacant) return;
    const rollout = mergePatch(this.current, { spec: { replicas } });
    if (via === 'object') await ownership.giveBack(rollout);
    else ownership.isVacant = isRefused(await this.sluice.submit(rollout));
  }

  /** The manifest, with the version that was asked for last. */
  private get current(): RolloutObject {
    const { template } = this.rollout.spec;
    return mergePatch(this.rollout, {
      spec: { template: template && tagged(template, this.version) },
    });
  }

  private async deploy(version: string): Promise<void> {
    const { workloadRef } = this.rollout.spec;
    // An edit back to an earlier image could be no change to a Deployment that lags behind an undo.
    if (this.deployed.has(version) && (await this.isWorkloadBehind())) return;
    // Nor is an edit there and back, if Sluice has read neither.
    if (version === this.undoneFrom && (await this.requested()) !== this.version) return;
    this.deployed.add(version);
    if (workloadRef) await tagWorkload(this.world, workloadRef, version);
    else {
      const image = `shop:${version}`;
      if (isRefused(await this.sluice.execute({ type: 'setImage', container: '*', image }))) return;
    }
    this.version = version;
  }

  private async isWorkloadBehind(): Promise<boolean> {
    const version = await this.workloadVersion();
    return version !== undefined && version !== this.version;
  }

  private async workloadVersion(): Promise<string | undefined> {
    const source = await this.world.kube.get('Deployment', this.world.namespace, 'shop');
    return source && versionOf(source.spec.template.spec);
  }

  private async goBack(command: OperatorCommand): Promise<void> {
    // Between a Deployment's edit and a command that race, either may come last.
    if (this.rollout.spec.workloadRef && (await this.requested()) !== this.version) return;
    const from = await this.workloadVersion();
    if (isRefused(await this.sluice.execute(command))) return;
    this.undoneFrom = from;
    this.version = await this.requested();
  }

  private async requested(): Promise<string> {
    return tagOf((await this.sluice.status())?.revisions[0]?.images[0] ?? '');
  }

  /** No controller can recall a write that it has based on pods which then die. */
  private get isWriting(): boolean {
    return this.sluice.fleet.busy || this.network.lateWrites > 0;
  }

  /** No controller can save the requests that a sync sends to a version whose only pod was evicted. */
  private get hasLostLastPod(): boolean {
    return [...this.evicted].some((version) => {
      const pods = livePods(this.world, version);
      return pods.length <= 1 && !pods.some(isReady);
    });
  }

  private async scale(replicas: number): Promise<void> {
    if (isRefused(await this.sluice.execute({ type: 'scale', replicas }))) return;
    this.noteReplicas(replicas);
  }

  private noteReplicas(replicas: number): void {
    this.replicas = replicas;
    this.mostReplicas = Math.max(this.mostReplicas, replicas);
  }

  /** An edit leaves the template alone, since it would race with what the API is writing there. */
  private async editObject(
    kubectl: Kubectl,
    rollout: RolloutObject,
    patch: JsonObject,
  ): Promise<void> {
    const { kube, namespace } = this.world;
    this.sluice.id = { namespace, name: kubectl.name };
    if (this.applied.length > 0) await kube.patch('Rollout', namespace, kubectl.name, patch);
    else await kubectl.apply(mergePatch(rollout, { metadata: { namespace, labels: FOR_SLUICE } }));
  }

  private async apply(patch: JsonObject): Promise<void> {
    const rollout = mergePatch(this.current, patch);
    // Steps that were drawn for a canary do not fit a rollout that has turned blue-green since.
    if (rollout.spec.strategy.canary && rollout.spec.strategy.blueGreen) return;
    if (this.kubectl) await this.editObject(this.kubectl, rollout, patch);
    else if (isRefused(await this.sluice.submit(rollout))) return;
    this.applied.push(rollout);
    this.removed = false;
    // From now on an autoscaler owns the count, and a promotion may lift the pause.
    this.rollout = mergePatch(rollout, { spec: { replicas: null, paused: null } });
  }
}

function isRefused({ result }: Outcome): boolean {
  return result === 'refused';
}
