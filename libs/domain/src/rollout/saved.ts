// Between the live state and the frozen shape that a checkpoint has it in.
import { type Experiment } from '../release/experiment';
import type { Run, Runs } from '../analysis/runs';
import type { Restoration } from '../events/events';
import type { RolloutBase } from '../events/rollout-base';
import type { LogPosition, SavedRollout } from '../events/saved-rollout';
import type { Backend, Hash, LastSyncedObject } from '../events/values';
import {
  abortedWith,
  changeRelease,
  withWaiting,
  type Release,
  type Waiting,
} from '../release/lifecycle';
import { withArgumentValues } from '../spec/argument-values';
import { mapRecord } from '../support/records';
import type { Intent, PodDrain, RoleRemoval, Selection, Traffic } from './intent';
import { revisionOf, type Revision, type Rollout } from './state';

type Extra<Live, Saved> = Exclude<keyof Live, keyof NonNullable<Saved>>;
type None<Keys extends never> = Keys;
/** A base has these too, but for `lifecycle`, which follows from the rest. */
type Unsaved =
  | 'version'
  | 'goalVersion'
  | 'requestVersion'
  | 'epochVersion'
  | 'offers'
  | 'claim'
  | 'lifecycle'
  | 'ticket'
  | 'runMark'
  | 'lossFoundAt';

/** A spread would store any new or renamed field. This stops compiling until it is mapped below. */
export type NoFieldLeaks = None<
  | Extra<Omit<Rollout, Unsaved>, SavedRollout>
  | Exclude<Unsaved, 'lifecycle' | keyof RolloutBase['logged']>
  | Extra<Revision, SavedRollout['revisions'][Hash]>
  | Extra<Release, SavedRollout['release']>
  | Extra<Waiting, SavedRollout['waiting']>
  | Extra<Run, SavedRollout['runs']['step']>
  | Extra<Experiment, SavedRollout['experiment']>
  | Extra<Intent, SavedRollout['intent']>
  | Extra<Selection, SavedRollout['intent']['selections'][Backend]>
  | Extra<Traffic, SavedRollout['intent']['traffic']>
  | Extra<PodDrain, SavedRollout['intent']['podDrain']>
  | Extra<RoleRemoval, NonNullable<SavedRollout['intent']['roleRemovals']>[Hash]>
>;

export function toSaved(state: Rollout, configDigest: string): SavedRollout {
  const {
    version,
    goalVersion,
    requestVersion,
    epochVersion,
    offers,
    claim,
    lifecycle,
    owner,
    ticket,
    runMark,
    lossFoundAt,
    ...kept
  } = state;
  const { standing, intent } = state;
  const sizes = mapRecord(intent.sizes, ({ rolloutReplicas: of, ...size }) => ({ ...size, of }));
  return {
    ...kept,
    configDigest,
    standing: standing === 'awaitingRecovery' ? 'held' : standing,
    owner: owner && {
      uid: owner.uid,
      instance: owner.instance,
      since: owner.since,
      taken: owner.lastSynced,
    },
    intent: { ...intent, sizes },
  };
}

/** Folds a checkpoint over what the log had. The log keeps only what a checkpoint leaves out. */
export function evolveRestored(logged: Rollout, event: Restoration): Rollout {
  const { configDigest, standing, intent, ...saved } = event.rollout;
  // A stored event lacks the fields that were undefined, and the log's must not show through.
  const { restartAt, freeze, followed, requested, stable, release, aborted, owner } = saved;
  const config = event.hasConfig ? logged.config : saved.config;
  const sameRelease =
    release && logged.release?.requestedAt === release.requestedAt ? logged.release : undefined;
  // An analysis that is under way goes on, and one that has ended still says why.
  const isSameStep = release ? sameRelease?.step === release.step : !logged.release;
  const sameAbort = isSameStep && logged.aborted?.revision === aborted?.revision && logged.aborted;
  const lifecycle = aborted ? abortedWith(sameAbort || aborted) : withWaiting(saved, saved.waiting);
  const sizes = mapRecord(intent.sizes, ({ of, ...size }) => ({ ...size, rolloutReplicas: of }));
  return {
    ...logged,
    ...saved,
    ...changeRelease(lifecycle, release ? withArgumentValues(release, sameRelease ?? config) : {}),
    standing: standing === 'held' ? 'awaitingRecovery' : standing,
    intent: { ...intent, sizes },
    restartAt,
    freeze,
    followed,
    requested,
    stable,
    rollback: saved.rollback,
    experiment: saved.experiment,
    config,
    runs: isSameStep ? { ...logged.runs, ...withVerdicts(logged.runs, saved.runs) } : saved.runs,
    // The log's analysis may have started a Job since, whose result would never be read.
    hasJobs: logged.hasJobs || saved.hasJobs,
    owner: owner && {
      uid: owner.uid,
      instance: owner.instance,
      since: logged.owner?.uid === owner.uid ? logged.owner.since : logged.version,
      lastSynced:
        owner.taken && (event.isForeign ? staleSince(event.log, owner.taken) : owner.taken),
    },
    revisions: mapRecord(saved.revisions, ({ template, stableUntil, ...revision }, hash) => ({
      promotedAt: logged.revisions[hash]?.promotedAt,
      ...revision,
      template: template ?? revisionOf(logged, hash).template,
      // It counts in another log's versions, and has to stay below those that are to come.
      stableUntil: stableUntil === undefined ? undefined : stableUntil - event.log.version,
    })),
    lastNumber: Math.max(logged.lastNumber, saved.lastNumber),
    claim: event.isForeign ? (logged.claim ?? 'pending') : undefined,
  };
}

/** The checkpoint's verdicts, less those that the log has in full. */
function withVerdicts(logged: Runs, saved: Runs): Runs {
  return Object.fromEntries(
    Object.values(saved).flatMap((run) => {
      const known = logged[run.slot];
      return known?.run === run.run && known.ended && !known.abandoned ? [] : [[run.slot, run]];
    }),
  );
}

/** If it is stale already, the log that has now been lost never read the object, and so never edited it. */
function staleSince({ version }: LogPosition, taken: LastSyncedObject): LastSyncedObject {
  return taken.isStale ? taken : { ...taken, isStale: true, knownUpTo: version };
}
