import { Conflict, Invalid, NotFound, Unreachable, type Handover } from '@sluice/application';
import { formatRolloutId, isQuiet, type RolloutId } from '@sluice/domain';
import { KubeError, type KubeClient } from '@sluice/kubernetes';
import { INSTANCE_LABEL } from '@sluice/manifest';
import { Unavailable, type Journal, type Saga } from '@sluice/saga';
import { readingOf, statusIn, type RolloutObject } from './rollout-object';

/** Moves a Rollout object between Argo and Sluice. Its label does that; the rest is checks. */
export class ObjectHandover implements Handover {
  constructor(
    private readonly kube: KubeClient,
    private readonly journal: Journal,
    private readonly saga: Pick<Saga, 'checkWiring'>,
    private readonly instance: string,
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
    const { state } = await this.journal.load(id);
    // One that was never served, as with a spec that Sluice refuses, can always go back.
    if (state?.owner?.uid === object.metadata.uid) {
      refuseUnlessHealthy(object);
      if (!isQuiet(state)) throw new Conflict('it is in mid-release: traffic is still moving');
    }
    return this.relabel(object, to ?? null, dryRun);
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
  private async relabel(object: RolloutObject, to: string | null, dryRun: boolean): Promise<true> {
    const { namespace = '', name, resourceVersion } = object.metadata;
    if (dryRun) return true;
    if (readingOf(object).locked) {
      throw new Conflict(
        `Argo CD tracks it, so ${to ? `set the label ${INSTANCE_LABEL}: ${to}` : `remove the label ${INSTANCE_LABEL}`} in Git; nothing else is in the way`,
      );
    }
    const metadata = { resourceVersion, labels: { [INSTANCE_LABEL]: to } };
    await this.kube.patch('Rollout', namespace, name, { metadata }).catch(translate);
    return true;
  }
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
