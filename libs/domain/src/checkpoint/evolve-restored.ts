import type { Restoration } from '../events';
import { mapRecord } from '../records';
import { revisionOf, type Rollout } from '../rollout';
import { withArgumentValues } from './argument-values';

/** Folds a checkpoint over what the log had. The log keeps only what a checkpoint leaves out. */
export function evolveRestored(logged: Rollout, event: Restoration): Partial<Rollout> {
  const { configDigest, ...saved } = event.rollout;
  // A stored event lacks the fields that were undefined, and the log's must not show through.
  const { restartAt, freeze, followed, requested, stable, waiting, release, aborted, owner } =
    saved;
  const config = event.hasConfig ? logged.config : saved.config;
  const sameRelease =
    release && logged.release?.requestedAt === release.requestedAt ? logged.release : undefined;
  // An analysis that is under way goes on, and one that has ended still says why.
  const isSameStep = release ? sameRelease?.step === release.step : !logged.release;
  const isSameAbort = aborted && isSameStep && logged.aborted?.revision === aborted.revision;
  return {
    ...saved,
    restartAt,
    freeze,
    followed,
    requested,
    stable,
    waiting,
    config,
    release: release && withArgumentValues(release, sameRelease ?? config),
    aborted: isSameAbort ? logged.aborted : aborted,
    runs: isSameStep ? { ...logged.runs, ...withVerdicts(logged.runs, saved.runs) } : saved.runs,
    // The log's analysis may have started a Job since, whose result would never be read.
    hasJobs: logged.hasJobs || saved.hasJobs,
    owner: owner && {
      ...owner,
      since: logged.owner?.uid === owner.uid ? logged.owner.since : logged.version,
      taken: owner.taken && { ...owner.taken, ...(event.isForeign && { isStale: true }) },
    },
    revisions: mapRecord(saved.revisions, ({ template, stableUntil, ...revision }, hash) => ({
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
function withVerdicts(logged: Rollout['runs'], saved: Rollout['runs']): Rollout['runs'] {
  return Object.fromEntries(
    Object.values(saved).flatMap((run) => {
      const known = logged[run.slot];
      return known?.run === run.run && known.ended && !known.abandoned ? [] : [[run.slot, run]];
    }),
  );
}
