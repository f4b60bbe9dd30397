import { Conflict, Invalid, NotFound, Unreachable, type Handover } from '@sluice/application';
import { formatRolloutId, isQuiet, type Rollout, type RolloutId } from '@sluice/domain';
import { ADDED, KubeError, listReplicaSets, type KubeClient } from '@sluice/kubernetes';
import { POD_DEFAULTS } from '@sluice/manifest';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import { Unavailable, type RolloutRepository, type Saga } from '@sluice/saga';
import { setTimeout as delay } from 'node:timers/promises';
import { idOf, readingOf, statusIn, type RolloutObject } from './rollout-object';

const POLL_MS = 250;
/** Half of what a client waits for its reply. */
const PATIENCE_SECONDS = 30;

/** Moves a Rollout object between Argo and Sluice. Its label does that, once the way is clear. */
export class ObjectHandover implements Handover {
  constructor(
    private readonly kube: KubeClient,
    private readonly repository: RolloutRepository,
    private readonly saga: Pick<Saga, 'checkWiring'>,
    private readonly instance: string,
    private readonly sleep: (ms: number) => Promise<void> = delay,
  ) {}

  async adopt(id: RolloutId, dryRun: boolean): Promise<boolean> {
    const object = await this.find(id);
    if (this.isOurs(object)) return false;
    const { spec } = readingOf(object);
    if ('invalid' in spec) throw new Invalid(`Sluice cannot serve it: ${spec.invalid}`);
    refuseUnlessHealthy(object);
    const problems = await this.saga.checkWiring(id, spec).catch(translate);
    if (problems.length > 0) throw new Invalid(`Sluice cannot serve it: ${problems.join('; ')}`);
    return this.relabel(object, this.instance, dryRun);
  }

  async disown(id: RolloutId, dryRun: boolean, to?: string): Promise<boolean> {
    const object = await this.find(id);
    if (!this.isOurs(object)) return false;
    if (to === this.instance) throw new Invalid(`${to} is this Sluice's own instance id`);
    const state = await this.stateAtRest(id, object);
    // One that was never served, as with a spec that Sluice refuses, can always go back.
    if (!state || dryRun) return this.relabel(object, to ?? null, dryRun);
    if (readingOf(object).locked) {
      if (await this.hasAdditions(state)) throw new Conflict(stepsInGit(object, to ?? null));
      return this.relabel(object, to ?? null, false);
    }
    const written = object.metadata.annotations?.[POD_DEFAULTS] ?? null;
    if (written === 'false') return this.relabelOnceBare(id, to ?? null, written);
    const { resourceVersion } = object.metadata;
    await this.patch(id, { resourceVersion, annotations: { [POD_DEFAULTS]: 'false' } });
    try {
      return await this.relabelOnceBare(id, to ?? null, written);
    } catch (error) {
      await this.patch(id, { annotations: { [POD_DEFAULTS]: written } }).catch(() => {
        throw new Unreachable(
          `the handover was cut short, and left the annotation ${POD_DEFAULTS}: "false": remove it, and try again`,
        );
      });
      throw error;
    }
  }

  /** Undefined if Sluice has never served this object. */
  private async stateAtRest(id: RolloutId, object: RolloutObject): Promise<Rollout | undefined> {
    const { state } = await this.repository.load(id);
    if (state?.owner?.uid !== object.metadata.uid || state.config.isPlaceholder) return undefined;
    refuseUnlessHealthy(object);
    if (!isQuiet(state)) throw new Conflict('it is in mid-release: traffic is still moving');
    return state;
  }

  /**
   * Argo finds a ReplicaSet by comparing templates, and would start a release if the stable one had
   * Sluice's hook or probe. The annotation goes back to `written` in the same patch as the label, or
   * Sluice would add them again in between.
   */
  private async relabelOnceBare(
    id: RolloutId,
    to: string | null,
    written: string | null,
  ): Promise<true> {
    for (let waited = 0; ; waited += POLL_MS) {
      try {
        const object = await this.find(id);
        const state = await this.stateAtRest(id, object);
        // Until the log has the setting, a pass may yet add what is not there now.
        if (state?.config.settings.podDefaults !== false || (await this.hasAdditions(state))) {
          throw new Conflict(
            `the hook and the probe that Sluice adds are still on its ReplicaSets after ${PATIENCE_SECONDS} s: see that a worker runs, and try again`,
          );
        }
        return await this.relabel(object, to, false, { [POD_DEFAULTS]: written });
      } catch (error) {
        if (!(error instanceof Conflict) || waited >= PATIENCE_SECONDS * 1000) throw error;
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
    to: string | null,
    dryRun: boolean,
    annotations?: Readonly<Record<string, string | null>>,
  ): Promise<true> {
    if (dryRun) return true;
    if (readingOf(object).locked)
      throw new Conflict(
        `Argo CD tracks it, so ${labelStep(to)} in Git; nothing else is in the way`,
      );
    const { resourceVersion } = object.metadata;
    const labels = { [INSTANCE_LABEL]: to };
    await this.patch(idOf(object), {
      resourceVersion,
      labels,
      ...(annotations && { annotations }),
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

function stepsInGit({ metadata }: RolloutObject, to: string | null): string {
  if (metadata.annotations?.[POD_DEFAULTS] === 'false')
    return 'Sluice has yet to take its hook and probe off the ReplicaSets: try again';
  return `Argo CD tracks it, so take two steps in Git: first set the annotation ${POD_DEFAULTS}: "false" and let that sync; then, once this command finds nothing else in the way, ${labelStep(to)} and remove the annotation`;
}

function refuseUnlessHealthy(object: RolloutObject): void {
  const { phase, stableRS, currentPodHash, observedGeneration } = statusIn(object);
  if (observedGeneration !== String(object.metadata.generation))
    throw new Conflict('its controller has not yet seen its latest spec');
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
