// The pods of one template of a standalone Experiment. They run as a rollout with no steps, so they get a
// hook and a probe, and are drained from every Service and load balancer, by the same code as any others.
import {
  type Command,
  decide,
  formatRolloutId,
  type GroupFact,
  inCluster,
  type Report,
  type RolloutId,
  type RolloutSpec,
  type StandaloneGroup,
  type StandaloneId,
  statusOf,
} from '@sluice/domain';
import type { ReconcileSchedule } from '@sluice/event-store';
import {
  controllerOf,
  experimentAnnotations,
  ROLLOUT_LABEL,
  servicePortsOf,
  type KubeClient,
  type OwnerReference,
  type Service,
  type Workload,
} from '@sluice/kubernetes';
import { TEMPLATE_LABEL } from '@sluice/manifest';
import { SAGA, type Loaded, type Recovery, type RolloutRepository } from '@sluice/saga';
import { controlledBy, remove, writeOwners } from '../analysis-objects/argo-object';

export interface PodPorts {
  readonly kube: KubeClient;
  readonly schedule: ReconcileSchedule;
  readonly repository: RolloutRepository;
  readonly recovery: Pick<Recovery, 'catchUp'>;
  wake(stream: string): void;
}

export class TemplatePods {
  private constructor(
    private readonly ports: PodPorts,
    private readonly experiment: StandaloneId,
    readonly group: StandaloneGroup,
    private readonly loaded: Loaded,
    private readonly report: Report | undefined,
    readonly replicaSet: Workload | undefined,
    private readonly namedService: Service | undefined,
  ) {}

  static async observe(
    ports: PodPorts,
    experiment: StandaloneId,
    group: StandaloneGroup,
  ): Promise<TemplatePods> {
    const { kube, schedule, repository, recovery } = ports;
    const { namespace } = experiment;
    const id = { ...inCluster(experiment.cluster), namespace, name: group.rollout };
    const [replicaSet] = await kube.list('ReplicaSet', namespace, { [ROLLOUT_LABEL]: id.name });
    const service = group.service ? await kube.get('Service', namespace, group.service) : undefined;
    // The report first: it must never be newer than the state that it is read against.
    const report = ((await schedule.report(formatRolloutId(id))) ?? undefined) as
      Report | undefined;
    let loaded = await repository.load(id);
    if (replicaSet && !loaded.state) {
      await recovery.catchUp(id);
      loaded = await repository.load(id);
    }
    return new TemplatePods(ports, experiment, group, loaded, report, replicaSet, service);
  }

  get id(): RolloutId {
    const { cluster, namespace } = this.experiment;
    return { ...inCluster(cluster), namespace, name: this.group.rollout };
  }

  /** Undefined unless it is this experiment's own. */
  get service(): Service | undefined {
    const { namedService } = this;
    return namedService?.spec.selector?.[TEMPLATE_LABEL] === this.group.rollout
      ? namedService
      : undefined;
  }

  get hash(): string {
    return this.loaded.state?.requested ?? '';
  }

  get isGone(): boolean {
    return (this.loaded.state?.standing ?? 'removed') === 'removed';
  }

  get fact(): GroupFact {
    const { name, service } = this.group;
    const { state, now } = this.loaded;
    const is = (health: GroupFact['health'], reason: string): GroupFact => ({
      name,
      health,
      reason,
      hasService: !!this.service,
    });
    if (this.namedService && !this.service)
      return is('starting', `Service ${service} exists already`);
    if (!state) return is('starting', 'its pods have not been asked for yet');
    if (state.standing === 'removed') return is('failed', 'its rollout has been removed');
    const { phase, wait, message, revisions } = statusOf(state, this.report, now);
    if (phase === 'Healthy') return is('ready', '');
    const isDead = phase === 'Degraded' && revisions.every(({ pods }) => pods.ready === 0);
    // A message counts the seconds, and a status that did so would never rest.
    return is(isDead ? 'failed' : 'starting', wait?.reason ?? message);
  }

  /** The Service comes first, since a pod takes its readiness probe from the Services that select it. */
  async start(spec: RolloutSpec): Promise<void> {
    const { workload } = spec;
    if (workload.kind !== 'inline' || (this.namedService && !this.service)) return;
    const { namespace } = this.experiment;
    const mark = { [TEMPLATE_LABEL]: this.group.rollout };
    if (this.group.service && !this.service) {
      const ports = servicePortsOf(workload.template);
      await this.ports.kube.create('Service', {
        metadata: {
          namespace,
          name: this.group.service,
          annotations: this.annotations,
          ownerReferences: [this.owner],
        },
        // Kubernetes lets only a headless Service do without ports.
        spec: { selector: mark, ...(ports.length > 0 ? { ports } : { clusterIP: 'None' }) },
      });
    }
    if (!this.loaded.state) await this.command({ type: 'apply', spec });
  }

  async deleteService(): Promise<void> {
    if (this.service) await remove(this.ports.kube, 'Service', this.service);
  }

  async drain(): Promise<void> {
    const { state } = this.loaded;
    if (state?.standing !== 'managed') return;
    if (state.replicas > 0) await this.command({ type: 'scale', replicas: 0 });
    // A removal waits for the pods to go, unless the first release is still under way.
    else if (!state.release) await this.command({ type: 'remove' });
  }

  /**
   * The Experiment owns the ReplicaSet, as in Argo. Until that is empty its namespace owns it too, or the garbage
   * collector would take the pods of a deleted Experiment before they have drained.
   */
  async adopt(isExperimentThere: boolean): Promise<void> {
    const { kube } = this.ports;
    const { replicaSet } = this;
    if (!replicaSet) return;
    if (this.isGone && replicaSet.spec.replicas === 0) {
      if (!isExperimentThere) return remove(kube, 'ReplicaSet', replicaSet);
      return writeOwners(kube, 'ReplicaSet', replicaSet, [this.owner], this.annotations);
    }
    if (!isExperimentThere || controllerOf(replicaSet)) return;
    const { namespace: name } = this.experiment;
    const namespace = await kube.get('Namespace', '', name);
    if (!namespace) return;
    const anchor = { apiVersion: 'v1', kind: 'Namespace', name, uid: namespace.metadata.uid };
    await writeOwners(kube, 'ReplicaSet', replicaSet, [anchor, this.owner], this.annotations);
  }

  private get owner(): OwnerReference {
    return controlledBy('Experiment', this.experiment);
  }

  private get annotations(): Readonly<Record<string, string>> {
    return experimentAnnotations(this.experiment.name, this.group.name);
  }

  /** It holds only for the version that was observed, so a worker that has stalled cannot bring pods back. */
  private async command(command: Command): Promise<void> {
    const { id, loaded } = this;
    const { outcome, events } = decide(loaded.state, command, { id, now: loaded.now });
    if (outcome.result !== 'accepted') return;
    const reason = `for Experiment ${this.experiment.name}`;
    await this.ports.repository.append(id, loaded, events, { ...SAGA, reason });
    this.ports.wake(formatRolloutId(id));
  }
}
