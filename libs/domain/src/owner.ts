// A spec has one owner: the API, or a Rollout object. These are the words for the second kind.
import type { Recovery } from './events';
import { revisionOf, type Config, type Hash, type Rollout } from './rollout';
import { sameTemplate } from './same-template';
import type { PodTemplate, RolloutSpec } from './spec';

export interface OwnerId {
  readonly uid: string;
  /** The value of the label that gives the object to this Sluice. */
  readonly instance: string;
}

/** The object, as far as the log has taken it in. */
export interface Owner extends OwnerId {
  /** The stream's version before it was adopted. */
  readonly since: number;
  readonly taken?: LastSyncedObject | undefined;
}

export interface LastSyncedObject {
  readonly resourceVersion: number;
  readonly generation: number;
  /** Of all that a spec is read from. */
  readonly digest: string;
  /** Why that spec is not in force. */
  readonly invalid?: string | undefined;
  /** GitOps would revert an edit, so the API may make none. */
  readonly locked: boolean;
  readonly fields: SharedFields;
  /** Tells one status that Sluice has written from the next. */
  readonly mark: string;
  readonly signals: Signals;
  /** It comes from a checkpoint, and a log that is lost may have read and written the object since. */
  readonly isStale?: true | undefined;
}

/** What both the API and the object can change. Whichever changed one last is followed. */
export interface SharedFields {
  /** A fingerprint. */
  readonly template?: string | undefined;
  readonly replicas?: number | undefined;
  readonly paused?: boolean | undefined;
  readonly restartAt?: number | undefined;
}

/** The fields of a status that people patch, to give a command. */
export interface Signals {
  readonly abort: boolean;
  readonly promoteFull: boolean;
  /** Whether it has a pause condition. */
  readonly atPause: boolean;
  readonly step?: number | undefined;
}

/** One version of the object. */
export interface ObjectReading
  extends OwnerId, Omit<LastSyncedObject, 'invalid' | 'fields' | 'isStale'> {
  readonly spec:
    RolloutSpec | ({ readonly invalid: string } & Pick<RolloutSpec, 'replicas' | 'paused'>);
  /** Sluice's own last change to its spec, which tells the log nothing. */
  readonly ownEdit?: { readonly generation: number; readonly fields: SharedFields } | undefined;
  /** The signals as Sluice wrote them, unless someone else wrote this status. */
  readonly written?: Signals | undefined;
  /** The revision that the status is about. */
  readonly revision?: Hash | undefined;
  /** The stream's version when Sluice wrote this status, unless someone else wrote it. */
  readonly writtenAt?: number | undefined;
  /** What it runs. Given only where `needsAdoption` says so. */
  readonly found?: Recovery | undefined;
  /** With `found`, for a spec that is refused: a config by which its pods can be found. */
  readonly placeholder?: Config | undefined;
  /** Its status says that Sluice was running without its database. */
  readonly isOffline?: boolean | undefined;
  /** The API server has a lower resourceVersion for it than the log, as after a restore of etcd. */
  readonly isRewound?: boolean | undefined;
}

export type ObjectEdits = Omit<SharedFields, 'template'> & { readonly template?: PodTemplate };

/** What the API has changed, and the object with this spec does not say yet. */
export function editsFor(state: Rollout, spec: RolloutSpec): ObjectEdits {
  const { owner, standing, requested, replicas, paused, restartAt = 0 } = state;
  if (!owner?.taken || owner.taken.invalid || standing !== 'managed') return {};
  const template = requested === undefined ? undefined : revisionOf(state, requested).template;
  const { workload } = spec;
  const isBehind =
    template && workload.kind === 'inline' && !sameTemplate(template, workload.template);
  return {
    ...(isBehind && { template }),
    // Also where the object has none: its scale subresource cannot be read without.
    ...(replicas !== spec.replicas && { replicas }),
    ...(paused !== (spec.paused ?? false) && { paused }),
    ...(restartAt > (owner.taken.fields.restartAt ?? 0) && { restartAt }),
  };
}
