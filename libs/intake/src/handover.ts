import {
  type Candidate,
  Conflict,
  type Handover,
  Invalid,
  type Move,
  NeedsCommit,
  NotFound,
  type NotificationSettings,
  type Review,
  Unreachable,
  Unservable,
} from '@sluice/application';
import {
  formatRolloutId,
  isQuiet,
  type Rollout,
  type RolloutId,
  type RolloutSpec,
  whatToCommit,
} from '@sluice/domain';
import {
  ADDED,
  finalizersOf,
  hasFinalizer,
  KubeError,
  listReplicaSets,
  type KubeClient,
} from '@sluice/kubernetes';
import { DISOWNING, POD_DEFAULTS, TO_DEPLOYMENT } from '@sluice/manifest';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import { Unavailable, type RolloutRepository, type Saga } from '@sluice/saga';
import { setTimeout as delay } from 'node:timers/promises';
import { differencesOf } from './readiness/differences';
import { deploymentFor, patchesFor } from './readiness/files';
import { findingAt, readSubject } from './readiness/subject';
import {
  type Annotations,
  intoSluice,
  metadataFor,
  outOfSluice,
  type Relabelling,
} from './relabelling';
import { findingsOn, idOf, readingOf, statusIn, type RolloutObject } from './rollout-object';

const POLL_MS = 250;
/** Half of what a client waits for its reply. */
const PATIENCE_SECONDS = 30;
const MOST_BLOCKERS = 20;
const UNSEEN = 'its controller has not yet seen its latest spec';
const UNWIRED = 'a Service, route or workload that it names is missing or unfit';

/** Moves a Rollout object between Argo and Sluice. Its label does that, once the way is clear. */
export class ObjectHandover implements Handover {
  constructor(
    private readonly kube: KubeClient,
    private readonly repository: RolloutRepository,
    private readonly saga: Pick<Saga, 'checkWiring'>,
    private readonly instance: string,
    private readonly notifications: NotificationSettings,
    private readonly sleep: (ms: number) => Promise<void> = delay,
  ) {}

  async adopt(id: RolloutId, dryRun: boolean): Promise<boolean> {
    const object = await this.find(id);
    if (this.isOurs(object)) return false;
    const spec = validSpecOf(object);
    refuseUnlessHealthy(object);
    const problems = await this.saga.checkWiring(id, spec).catch(translate);
    const blockers = problems.map((detail) => ({ summary: UNWIRED, detail }));
    if (problems.length > 0) throw new Unservable(problems.join('; '), blockers);
    return this.relabel(object, intoSluice(object, this.instance), dryRun);
  }

  async disown(id: RolloutId, dryRun: boolean, to?: string): Promise<boolean> {
    const object = await this.find(id);
    if (!this.isOurs(object)) return false;
    if (to === this.instance) throw new Invalid(`${to} is this Sluice's own instance id`);
    if (object.metadata.annotations?.[TO_DEPLOYMENT] !== undefined)
      throw new Conflict(
        `its Deployment is to take over: remove the annotation ${TO_DEPLOYMENT} first`,
      );
    const back = outOfSluice(object, to);
    const state = await this.stateAtRest(id, object);
    // One that was never served, as with a spec that Sluice refuses, can always go back.
    if (!state || dryRun) return this.relabel(object, back, dryRun);
    if (readingOf(object).locked) {
      if (await this.hasAdditions(state)) throw stepsInGit(object, back.to);
      return this.relabel(object, back, false);
    }
    const { resourceVersion, annotations = {} } = object.metadata;
    // An earlier call may have been cut short, and then its note has the user's own value.
    const note = annotations[DISOWNING];
    const written = (note ?? annotations[POD_DEFAULTS]) || null;
    const asWritten = { [POD_DEFAULTS]: written, [DISOWNING]: null };
    if (written === 'false') return this.relabelOnceBare(id, back, asWritten);
    const turnedOff = { [POD_DEFAULTS]: 'false', [DISOWNING]: written ?? '' };
    await this.patch(id, { resourceVersion, annotations: turnedOff });
    try {
      return await this.relabelOnceBare(id, back, asWritten);
    } catch (error) {
      await this.patch(id, { annotations: asWritten }).catch(() => {
        throw new Unreachable(
          `the handover was cut short, and left the annotation ${POD_DEFAULTS}: "false": run it again`,
        );
      });
      throw error;
    }
  }

  /** The annotation asks for it, and the planner does the rest. */
  async toDeployment(id: RolloutId, dryRun: boolean): Promise<boolean> {
    const object = await this.find(id);
    if (!this.isOurs(object)) throw new Conflict('Sluice does not have it: adopt it first');
    const { resourceVersion, annotations = {} } = object.metadata;
    if (annotations[TO_DEPLOYMENT] !== undefined) return false;
    const spec = validSpecOf(object);
    if (spec.workload.kind === 'reference' && spec.workload.source !== 'Deployment')
      throw new Invalid(`its workloadRef is a ${spec.workload.source}, and not a Deployment`);
    if (!(await this.stateAtRest(id, object))) throw new Conflict(UNSEEN);
    if (dryRun) return true;
    const name = deploymentOf(id, spec);
    if (readingOf(object).locked)
      throw new NeedsCommit(
        `Argo CD tracks it, so set the annotation ${TO_DEPLOYMENT}: ${name} in Git`,
      );
    await this.patch(id, { resourceVersion, annotations: { [TO_DEPLOYMENT]: name } });
    // Until the log has it, `sluice status` would still say Healthy, as if the handover had ended.
    return this.patiently(async () => {
      if ((await this.repository.load(id)).state?.config.settings.toDeployment) return true;
      throw new Conflict(`it is annotated, but no worker has read that in ${PATIENCE_SECONDS} s`);
    });
  }

  async review(id: RolloutId, move: Move): Promise<Review> {
    const object = await this.find(id);
    const { spec, locked: isTracked } = readingOf(object);
    const patches = (deployment: string): Review['files'] =>
      isTracked ? patchesFor(object, move, this.instance, deployment) : [];
    if ('invalid' in spec) return { differences: [], files: patches(id.name), isTracked };
    const subject = await readSubject(this.kube, object, spec, this.notifications).catch(translate);
    const name = deploymentOf(id, spec);
    const manifests = move.direction === 'to-deployment' ? deploymentFor(subject, name) : [];
    const differences = await differencesOf(subject, move).catch(translate);
    return { differences, files: [...manifests, ...patches(name)], isTracked };
  }

  async list(namespace: string | undefined): Promise<readonly Candidate[]> {
    const objects = await this.kube.list('Rollout', namespace).catch(translate);
    return objects.map((object) => ({
      id: idOf(this.kube, object),
      labels: object.metadata.labels ?? {},
    }));
  }

  /** Undefined if Sluice has never served this object. */
  private async stateAtRest(id: RolloutId, object: RolloutObject): Promise<Rollout | undefined> {
    const { state } = await this.repository.load(id);
    if (state?.owner?.uid !== object.metadata.uid || state.config.isPlaceholder) return undefined;
    refuseUnlessHealthy(object);
    if (!isQuiet(state)) throw new Conflict('it is in mid-release: traffic is still moving');
    // Whoever comes next knows only the spec, and would release the bad version again.
    const toCommit = whatToCommit(state);
    if (toCommit) throw new Conflict(`a rollback holds against Git: first commit ${toCommit}`);
    return state;
  }

  /**
   * Argo finds a ReplicaSet by comparing templates, and would start a release if the stable one had
   * Sluice's hook or probe. The annotation goes back to `written` in the same patch as the label, or
   * Sluice would add them again in between.
   */
  private relabelOnceBare(id: RolloutId, back: Relabelling, asWritten: Annotations): Promise<true> {
    return this.patiently(async () => {
      const object = await this.find(id);
      // A call whose connection was dropped goes on, and may have been quicker.
      if (!this.isOurs(object)) return true;
      const state = await this.stateAtRest(id, object);
      // Until the log has the setting, a pass may yet add what is not there now.
      if (state?.config.settings.podDefaults !== false || (await this.hasAdditions(state))) {
        throw new Conflict(
          `the hook and the probe that Sluice adds are still on its ReplicaSets after ${PATIENCE_SECONDS} s: see that a worker runs, and try again`,
        );
      }
      return this.relabel(object, back, false, asWritten);
    });
  }

  private async patiently(attempt: () => Promise<true>): Promise<true> {
    // On a busy server the attempts take time too.
    const deadline = performance.now() + PATIENCE_SECONDS * 1000;
    for (let slept = 0; ; slept += POLL_MS) {
      try {
        return await attempt();
      } catch (error) {
        const isOver = slept >= PATIENCE_SECONDS * 1000 || performance.now() > deadline;
        if (!(error instanceof Conflict) || isOver) throw error;
      }
      await this.sleep(POLL_MS);
    }
  }

  private async hasAdditions({ id, owner, config, followed }: Rollout): Promise<boolean> {
    const selector = config.selector ?? followed?.selector;
    const all = await listReplicaSets(this.kube, { id, owner, selector }).catch(translate);
    return all.some(({ spec }) => spec.template.metadata.annotations?.[ADDED] !== undefined);
  }

  private isOurs({ metadata }: RolloutObject): boolean {
    return metadata.labels?.[INSTANCE_LABEL] === this.instance;
  }

  private async find(id: RolloutId): Promise<RolloutObject> {
    const object = await this.kube.get('Rollout', id.namespace, id.name).catch(translate);
    if (!object) throw new NotFound(`the cluster has no Rollout object ${formatRolloutId(id)}`);
    return object;
  }

  /** Conditional on the version that was checked, so that no release can have begun since. */
  private async relabel(
    object: RolloutObject,
    change: Relabelling,
    dryRun: boolean,
    annotations?: Annotations,
  ): Promise<true> {
    if (dryRun) return true;
    if (readingOf(object).locked)
      throw new NeedsCommit(
        `Argo CD tracks it, so ${labelStep(change.to)} in Git; nothing else is in the way`,
      );
    const { resourceVersion } = object.metadata;
    await this.patch(idOf(this.kube, object), {
      resourceVersion,
      ...metadataFor(change, annotations),
      ...(hasFinalizer(object) && { finalizers: finalizersOf(object, false) }),
    });
    return true;
  }

  private async patch({ namespace, name }: RolloutId, metadata: object): Promise<void> {
    await this.kube.patch('Rollout', namespace, name, { metadata }).catch(translate);
  }
}

function labelStep(to: string | null): string {
  return to ? `set the label ${INSTANCE_LABEL}: ${to}` : `remove the label ${INSTANCE_LABEL}`;
}

function stepsInGit({ metadata }: RolloutObject, to: string | null): Conflict {
  if (metadata.annotations?.[POD_DEFAULTS] === 'false')
    return new Conflict('Sluice has yet to take its hook and probe off the ReplicaSets: try again');
  return new NeedsCommit(
    `Argo CD tracks it, so take two steps in Git: first set the annotation ${POD_DEFAULTS}: "false" and let that sync; then, once this command finds nothing else in the way, ${labelStep(to)} and remove the annotation`,
  );
}

function validSpecOf(object: RolloutObject): RolloutSpec {
  const { spec } = readingOf(object);
  if (!('invalid' in spec)) return spec;
  const errors = findingsOn(object).filter(({ severity }) => severity === 'error');
  throw new Unservable(
    spec.invalid,
    errors.slice(0, MOST_BLOCKERS).map(({ field, message }) => findingAt(field, message)),
  );
}

function deploymentOf({ name }: RolloutId, { workload, settings }: RolloutSpec): string {
  return workload.kind === 'reference' ? workload.name : (settings.toDeployment ?? name);
}

function refuseUnlessHealthy(object: RolloutObject): void {
  if (object.metadata.deletionTimestamp) throw new Conflict('it is being deleted');
  const { phase, stableRS, currentPodHash, observedGeneration } = statusIn(object);
  if (observedGeneration !== String(object.metadata.generation)) throw new Conflict(UNSEEN);
  if (stableRS !== currentPodHash)
    throw new Conflict('it is in mid-release: let it end, or undo it, and try again');
  if (phase !== 'Healthy')
    throw new Conflict(`it is ${phase ?? 'without a phase'}, and not Healthy`);
}

function translate(error: unknown): never {
  if (error instanceof KubeError && error.status === 409)
    throw new Conflict('the object has just been changed: try again');
  const isAway = error instanceof KubeError || error instanceof Unavailable;
  throw isAway ? new Unreachable(error.message) : error;
}
