// The aggregate's state, and the simplest questions about it.
import type { Runs } from '../analysis/runs';
import type { Config, Settings, Wiring } from '../events/config';
import { type GateRecords, type RunMark } from '../events/gates';
import type {
  ExperimentWeights,
  Followed,
  Freeze,
  Hash,
  Lane,
  LastSyncedObject,
  Offer,
  OwnerId,
  RevisionIdentity,
  RolloutId,
} from '../events/values';
import { type Experiment, experimentGroupOf } from '../release/experiment';
import type { Lifecycle } from '../release/lifecycle';
import { layoutOf, type ManagedBackend } from '../spec/layout';
import { LANES, reaches } from '../spec/split';
import { fingerprint } from '../support/fingerprint';
import { anchorOf, experimentInForce, type Intent } from './intent';

/** The fold of a rollout's events. Times are epoch milliseconds on the log's clock. */
export type Rollout = RolloutFields & Lifecycle;

export interface RolloutFields {
  readonly id: RolloutId;
  readonly version: number;
  /** The last version at which the goal changed. A report from before it is out of date. */
  readonly goalVersion: number;
  /** The last version at which something was asked of it, or a release ended. Steps and scaling do not count. */
  readonly requestVersion: number;
  /** The last version at which the intent took a new epoch. */
  readonly epochVersion: number;
  readonly config: Config;
  readonly replicas: number;
  readonly paused: boolean;
  readonly restartAt?: number | undefined;
  readonly freeze?: Freeze | undefined;
  /** `awaitingRecovery`: what it runs is known only from the cluster, so pods are only added. */
  readonly standing: 'managed' | 'awaitingRecovery' | 'removing' | 'removed';
  /** Its checkpoint is from another log, whose installation may still be running it. */
  readonly claim?: 'pending' | 'refused' | undefined;
  /** The Rollout object that owns the spec. Absent: the API does. */
  readonly owner?: Owner | undefined;
  /** An object has owned it and none does now, so its ReplicaSets may still be marked as that one's. */
  readonly isDisowned: boolean;
  /** The `workloadRef` object as it was when last followed. */
  readonly followed?: Followed | undefined;

  readonly revisions: Readonly<Record<Hash, Revision>>;
  /** The highest number that a revision has had. None is given twice, since people approve by it. */
  readonly lastNumber: number;
  /** The latest images that webhooks have had released, oldest first. */
  readonly offers: readonly Offer[];
  /** The revision that was asked for last. */
  readonly requested?: Hash | undefined;
  /** The fallback: where traffic goes when no release wants it elsewhere. */
  readonly stable?: Hash | undefined;
  /** The last request was a rollback. */
  readonly rollback?: Rollback | undefined;

  /** The version at which it asked for a place under the caps, while it wants or has that. */
  readonly ticket?: number | undefined;
  /** When the log was last found to have lost events of it, as after a restore. */
  readonly lossFoundAt?: number | undefined;
  /** The last thing that a train has had it do. */
  readonly runMark?: RunMark | undefined;

  readonly runs: Runs;
  /** From its start until its pods have gone. */
  readonly experiment?: Experiment | undefined;
  /** Whether any run has ever had a use for Jobs, which are then looked for. */
  readonly hasJobs: boolean;

  readonly intent: Intent;
}

export interface Revision extends RevisionIdentity {
  readonly firstNumber: number;
  /** The last version at which it was stable, if the log has seen it replaced. */
  readonly stableUntil?: number | undefined;
  /** When it last became the stable one, other than by a rollback. */
  readonly promotedAt?: number | undefined;
  /** Those that it has come to since it got its number. */
  readonly gates?: GateRecords | undefined;
  readonly retired?: { readonly as: Retirement; readonly at: number } | undefined;
}

/** The first two end a time as the stable revision, and the others a release. */
export type Retirement = 'replaced' | 'rolledBack' | 'aborted' | 'superseded';

export interface Rollback {
  /** The revision that Git still asks for. The rollback holds until the template there changes. */
  readonly declared?: Hash | undefined;
}

export function wiringOf(state: Rollout): Wiring {
  return state.intent.wiring ?? state.config.wiring;
}

export function hasPendingWiring({ intent, config, standing }: Rollout): boolean {
  if (standing === 'removing' || !intent.wiring) return false;
  return fingerprint(intent.wiring) !== fingerprint(config.wiring);
}

/** The keys of the pod labels that change when a revision's role does. */
export function roleKeysOf({ stableMetadata, canaryMetadata }: Settings): readonly string[] {
  return Object.keys({ ...stableMetadata?.labels, ...canaryMetadata?.labels });
}

export function sizeOf(state: Rollout, revision: Hash): number {
  return state.intent.sizes[revision]?.replicas ?? 0;
}

/** An experiment's pods are sized, labelled and drained as a revision's are, so this finds them too. */
export function findRevision(state: Rollout, hash: Hash): Revision | undefined {
  const group = experimentGroupOf(state, hash);
  return group
    ? { hash, template: group.template, number: 0, firstNumber: 0 }
    : state.revisions[hash];
}

export function revisionOf(state: Rollout, hash: Hash): Revision {
  const revision = findRevision(state, hash);
  if (!revision) throw new Error(`revision ${hash} is not in the rollout`);
  return revision;
}

/** The revision that a lane, or a blue-green Service, rests on. */
export function revisionOn(state: Rollout, place: ManagedBackend['place']): Hash | undefined {
  const member = layoutOf(wiringOf(state)).members.find((each) => each.place === place);
  return member && anchorOf(state.intent.selections[member.backend]?.selects);
}

/** Whether it is taking traffic back, or waits for a lane or a Service to drain. */
export function isUrgent({ compensating, intent: { traffic, selections } }: Rollout): boolean {
  const isEmptying = (lane: Lane): boolean =>
    !!traffic && !reaches(traffic.split, lane) && traffic.earlier.length > 0;
  return (
    compensating ||
    LANES.some(isEmptying) ||
    Object.values(selections).some(({ leaving }) => leaving.length > 0)
  );
}

/** The object, as far as the log has taken it in. */
export interface Owner extends OwnerId {
  /** The stream's version before it was adopted. */
  readonly since: number;
  readonly lastSynced?: LastSyncedObject | undefined;
}

/**
 * The Services of an experiment that the routes may list. Until the routes have been adopted, that is
 * each that has a weight. Without them, a route whose weight they all have would be read as sending nothing anywhere.
 */
export function experimentOnRoutes({ intent, experiment }: Rollout): ExperimentWeights | undefined {
  if (intent.wiring || !experiment) return experimentInForce(intent.traffic);
  const listed = experiment.groups.flatMap(({ service, weight }) =>
    service === undefined || weight === undefined ? [] : [[service, 0] as const],
  );
  return listed.length > 0
    ? { lane: experiment.lane, weights: Object.fromEntries(listed) }
    : undefined;
}
