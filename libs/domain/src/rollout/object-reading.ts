// A spec has one owner: the API, or a Rollout object. This is how the second kind is read and edited.
import type { Config, PodTemplate } from '../events/config';
import type { Recovery } from '../events/events';
import type { Hash, LastSyncedObject, OwnerId, SharedFields, Signals } from '../events/values';
import { sameTemplate } from '../spec/same-template';
import type { RolloutSpec } from '../spec/spec';
import { revisionOf, type Rollout } from './state';

/** One version of the object. */
export interface ObjectReading
  extends OwnerId, Omit<LastSyncedObject, 'invalid' | 'fields' | 'isStale' | 'knownUpTo'> {
  readonly spec:
    RolloutSpec | ({ readonly invalid: string } & Pick<RolloutSpec, 'replicas' | 'paused'>);
  readonly ownEdit?: OwnEdit | undefined;
  /** The signals as Sluice wrote them, unless someone else wrote this status. */
  readonly written?: Signals | undefined;
  /** The revision that the status is about. */
  readonly revision?: Hash | undefined;
  /** The stream's version when Sluice wrote this status, unless someone else wrote it. */
  readonly writtenAt?: number | undefined;
  /** What it runs. Given only where `needsAdoption` says so. */
  readonly found?: Recovery | undefined;
  /** With `found`: the object owned the rollout when that was looked for. */
  readonly wasOwner?: boolean | undefined;
  /** With `found`, for a spec that is refused: a config by which its pods can be found. */
  readonly placeholder?: Config | undefined;
  /** Its status says that Sluice was running without its database. */
  readonly isOffline?: boolean | undefined;
  /** The API server has a lower resourceVersion for it than the log, as after a restore of etcd. */
  readonly isRewound?: boolean | undefined;
}

/** Sluice's own last change to an object's spec, which tells the log nothing. */
export interface OwnEdit {
  readonly generation: number;
  readonly fields: SharedFields;
  /** The stream's version that it was written from. */
  readonly version?: number | undefined;
}

export type ObjectEdits = Omit<SharedFields, 'template'> & { readonly template?: PodTemplate };

/**
 * What the API has changed, and the object with this spec does not say yet. Argo CD's self-heal would
 * revert a pause, a restart or a rollback, and that would be read as a user's edit. So there they stay
 * in the log alone, and hold until the object's own field changes.
 */
export function editsFor(state: Rollout, spec: RolloutSpec): ObjectEdits {
  const { owner, standing, requested, replicas, paused, restartAt = 0 } = state;
  if (!owner?.lastSynced || owner.lastSynced.invalid || standing !== 'managed') return {};
  const { locked, fields } = owner.lastSynced;
  const template = requested === undefined ? undefined : revisionOf(state, requested).template;
  const { workload } = spec;
  const isBehind =
    template && workload.kind === 'inline' && !sameTemplate(template, workload.template);
  return {
    ...(isBehind && !isHeldAgainstGit(state) && { template }),
    // Also where the object has none: its scale subresource cannot be read without.
    ...(replicas !== spec.replicas && { replicas }),
    ...(paused !== (spec.paused ?? false) && !(locked && paused) && { paused }),
    ...(restartAt > (fields.restartAt ?? 0) && !locked && { restartAt }),
  };
}

export function isHeldAgainstGit({ rollback, owner }: Rollout): boolean {
  return rollback?.declared !== undefined && owner?.lastSynced?.locked === true;
}
