import {
  type Effect,
  experimentOnRoutes,
  type Hash,
  isDrainingPods,
  isUrgent,
  type Labels,
  type Observation,
  type Probe,
  roleKeysOf,
  type Rollout,
  type RolloutId,
  type RolloutSpec,
  same,
  splitsInForce,
  wiringOf,
} from '@sluice/domain';
import {
  onlyUnavailable,
  Outdated,
  type Analyst,
  type CheckpointView,
  type Cluster,
  type ClusterView,
  type Routing,
  type RoutingView,
  type Scope,
} from './ports';

export interface World {
  readonly cluster: Cluster;
  readonly routing: Routing;
  readonly analyst: Analyst;
  /** Absent: whichever has written a rollout's checkpoint. */
  readonly instance?: string | undefined;
  /** The namespaces that Sluice may touch. Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
}

export interface Writes {
  /** Whether some object is no longer as it was observed. */
  readonly changed: boolean;
  readonly refusal?: string | undefined;
}

/** One look at a rollout's world, and the means to write to what it saw. */
export class ClusterSnapshot {
  private readings: Pick<
    Observation,
    'rules' | 'targets' | 'albResources' | 'evictions' | 'library'
  > = {
    targets: {},
  };

  /** A slot means another analysis once the state has moved on. */
  private defined: (Pick<Observation, 'definitions'> & { version: number }) | undefined;

  private constructor(
    private readonly analyst: Analyst,
    private readonly scope: Scope,
    private readonly cluster: ClusterView,
    private readonly routing: RoutingView,
  ) {}

  static async take(world: World, scope: Scope): Promise<ClusterSnapshot> {
    const { cluster, routing, analyst, namespaces } = world;
    const views = await Promise.all([
      cluster.observe(scope),
      routing.observe({ ...scope, namespaces }),
    ]);
    return new ClusterSnapshot(analyst, scope, ...views);
  }

  get checkpoint(): CheckpointView {
    return this.cluster.checkpoint;
  }

  get awsReadings(): Pick<Observation, 'rules' | 'targets'> {
    return this.readings;
  }

  get problems(): readonly string[] {
    return this.observation(undefined).problems;
  }

  /** Whether it looked at the objects that `state` is about. */
  covers(state: Rollout): boolean {
    const { wiring, podLabels, hasJobs, owner, selector, roleKeys, ...needs } = scopeOf(state);
    const { scope } = this;
    return (
      owner?.uid === scope.owner?.uid &&
      same(selector, scope.selector) &&
      same(roleKeys, scope.roleKeys) &&
      wiring === scope.wiring &&
      podLabels === scope.podLabels &&
      same(needs.stableLabels, scope.stableLabels) &&
      needs.toDeployment === scope.toDeployment &&
      hasJobs === scope.hasJobs &&
      needs.experiment?.name === scope.experiment?.name &&
      same(listedServices(needs), listedServices(scope)) &&
      (['headers', 'mirrors'] as const).every(
        (part) => hasPart(scope, part) || !hasPart(needs, part),
      ) &&
      (scope.needsAllRoutes === true || !needs.needsAllRoutes) &&
      (scope.isDrainingPods === true || !needs.isDrainingPods)
    );
  }

  observation(state: Rollout | undefined): Observation {
    const cluster = this.cluster.facts;
    const routing = this.routing.factsFor(state?.intent.traffic?.split);
    return {
      ...cluster,
      ...routing,
      ...this.readings,
      definitions:
        this.defined?.version === state?.version ? (this.defined?.definitions ?? {}) : {},
      selectors: { ...cluster.selectors, ...routing.selectors },
      unnamed: { ...cluster.unnamed, ...routing.unnamed },
      problems: [...cluster.problems, ...routing.problems],
    };
  }

  /** As `RoutingView.confirm`. */
  confirm(): Promise<void> {
    return this.routing.confirm();
  }

  /** One object that cannot be written must not hold up the others. */
  async write(effects: readonly Effect[]): Promise<Writes> {
    let changed = false;
    let refusal: string | undefined;
    for (const effect of effects) {
      const error = await this.apply(effect).catch((cause: unknown) => {
        return cause instanceof Outdated ? undefined : onlyUnavailable(cause);
      });
      if (error) refusal ??= error.message;
      else changed = true;
    }
    return { changed, refusal };
  }

  private apply(effect: Effect): Promise<void> {
    return effect.kind === 'writeRoute' ||
      effect.kind === 'releaseRoute' ||
      effect.kind === 'writeSubset'
      ? this.routing.apply(effect)
      : this.cluster.apply(effect);
  }

  /** Takes the readings that it does not have yet, and says whether there were any. */
  async read(state: Rollout, probes: readonly Probe[]): Promise<boolean> {
    return (
      (await this.readEviction(probes)) ||
      (await this.readAlbResources(probes)) ||
      (await this.readLibrary(state, probes)) ||
      (await this.readTemplates(state, probes)) ||
      this.readAws(state, probes)
    );
  }

  private async readEviction(probes: readonly Probe[]): Promise<boolean> {
    const pod = probes.find((probe) => probe.kind === 'eviction')?.pod;
    if (pod === undefined || this.readings.evictions?.[pod]) return false;
    const evictions = { [pod]: await this.cluster.readEviction(pod) };
    this.readings = { ...this.readings, evictions };
    return true;
  }

  private async readAlbResources(probes: readonly Probe[]): Promise<boolean> {
    const { albResources: known } = this.readings;
    const [ingress] = probes
      .flatMap((probe) => (probe.kind === 'albResources' ? probe.ingress : []))
      .filter((each) => !known?.[each]);
    if (ingress === undefined) return false;
    const albResources = { ...known, [ingress]: await this.routing.readAlbResources(ingress) };
    this.readings = { ...this.readings, albResources };
    return true;
  }

  private async readLibrary({ id }: Rollout, probes: readonly Probe[]): Promise<boolean> {
    const templates = probes.find((probe) => probe.kind === 'library')?.templates;
    if (!templates || this.readings.library) return false;
    const library = { fault: await this.analyst.faultIn(id, templates) };
    this.readings = { ...this.readings, library };
    return true;
  }

  private async readTemplates(
    { id, version }: Rollout,
    probes: readonly Probe[],
  ): Promise<boolean> {
    const wanted = probes.filter((probe) => probe.kind === 'templates');
    if (wanted.length === 0 || this.defined?.version === version) return false;
    const found = await Promise.all(
      wanted.map(
        async ({ slot, request }) => [slot, await this.analyst.define(id, request)] as const,
      ),
    );
    this.defined = { version, definitions: Object.fromEntries(found) };
    return true;
  }

  private async readAws(state: Rollout, probes: readonly Probe[]): Promise<boolean> {
    const before = this.readings;
    const split = state.intent.traffic?.split;
    const since = Math.max(
      ...probes.map((probe) => (probe.kind === 'rules' ? probe.since : -Infinity)),
    );
    const wantsRules = split && since > (before.rules?.since ?? -Infinity);
    const backends = new Set(
      probes.flatMap((probe) => (probe.kind === 'targets' ? probe.backend : [])),
    );
    const unread = [...backends].filter((backend) => !before.targets[backend]);
    if (!wantsRules && unread.length === 0) return false;
    const [rules, ...targets] = await Promise.all([
      wantsRules
        ? this.routing.readRules(split, since).then((read) => ({ ...read, since }))
        : before.rules,
      ...unread.map(async (backend) => [backend, await this.routing.readTargets(backend)] as const),
    ]);
    this.readings = {
      ...before,
      rules,
      targets: { ...before.targets, ...Object.fromEntries(targets) },
    };
    return true;
  }
}

/** The rules that a header or mirror route could take requests from are read only while there is one. */
function hasPart({ splits = [] }: Pick<Scope, 'splits'>, part: 'headers' | 'mirrors'): boolean {
  return splits.some((split) => split[part]);
}

function listedServices(scope: Pick<Scope, 'experimentOnRoutes'>): readonly string[] {
  return Object.keys(scope.experimentOnRoutes?.weights ?? {}).sort();
}

export function scopeOf(state: Rollout): Scope {
  const labelsOf = (hash: Hash | undefined): Labels | undefined =>
    hash === undefined ? undefined : state.revisions[hash]?.template.metadata.labels;
  const podLabels = labelsOf((state.release ?? state.waiting)?.revision ?? state.stable);
  const { settings } = state.config;
  const wiring = wiringOf(state);
  const roleKeys = roleKeysOf(settings);
  const mayThinStable =
    settings.dynamicStableScale || (wiring.kind === 'basic' && wiring.stableService !== undefined);
  return {
    id: state.id,
    owner: state.owner,
    isDisowned: state.isDisowned,
    selector: state.config.selector ?? state.followed?.selector,
    wiring,
    workloadRef: state.config.workloadRef,
    toDeployment: settings.toDeployment,
    podLabels,
    stable: state.stable,
    stableLabels: labelsOf(state.stable),
    roleKeys,
    needsAllRoutes:
      mayThinStable || roleKeys.length > 0 || !same(podLabels, labelsOf(state.stable)),
    isDrainingPods: isDrainingPods(state.intent),
    hasJobs: state.hasJobs,
    experiment: state.experiment,
    experimentOnRoutes: experimentOnRoutes(state),
    splits: state.intent.traffic && splitsInForce(state.intent.traffic),
    urgent: isUrgent(state),
    isEmergency: state.compensating && !state.waiting,
  };
}

export function scopeOfSpec(id: RolloutId, { wiring, workload, settings }: RolloutSpec): Scope {
  const scope = { id, wiring, roleKeys: roleKeysOf(settings) };
  return workload.kind === 'inline'
    ? { ...scope, podLabels: workload.template.metadata.labels }
    : { ...scope, workloadRef: workload };
}
