// What a member's own state says of the images that a run has brought it.
import type { Hash } from '../events/values';
import { hasAll, hasFollowed, isTracked } from '../rollout/decide-run';
import { hasBeenStable } from '../rollout/history';
import { bringsAny, imagesFor } from '../rollout/images';
import { nameOf } from '../rollout/names';
import type { Revision, Rollout } from '../rollout/state';
import { duration } from '../support/words';
import type { Promoted, TrainRun } from './state';

export type Progress =
  | { readonly is: 'unasked' }
  | { readonly is: 'promoted'; readonly from: Hash | undefined }
  | { readonly is: 'releasing'; readonly until?: number; readonly reason?: string }
  | { readonly is: 'failed'; readonly reason: string };

export function takesPart(state: Rollout, { images }: TrainRun): boolean {
  return (
    imagesFor(state, state.requested, images).length > 0 && !hasAll(state, state.stable, images)
  );
}

/** `since` is when its stage started. */
export function progressOf(state: Rollout, run: TrainRun, since: number, now: number): Progress {
  const { images, position, startedAt = 0 } = run;
  const { release, waiting, aborted, runMark } = state;
  const has = (revision: Hash | undefined): boolean => hasAll(state, revision, images);
  const own = Object.values(state.revisions).filter(({ hash }) => has(hash));
  // A colleague's release may have followed it before a worker has looked.
  const wasPromoted = ({ promotedAt = 0, retired }: Revision): boolean =>
    promotedAt >= since && retired?.as === 'replaced';
  if (has(state.stable) || own.some(wasPromoted))
    return { is: 'promoted', from: formerStable(state, images) };
  if (!hasFollowed(state, { position, action: 'release' })) return { is: 'unasked' };

  if (runMark?.refusal) return failed(runMark.refusal);
  if (release?.overdue && has(release.revision))
    return failed(`${nameOf(state, release.revision)} is past its progress deadline`);
  if (has(release?.revision) || has(waiting?.revision)) return { is: 'releasing' };
  // Its reason may quote a measurement, which is for the rollout's own status to show or to mask.
  if (aborted && has(aborted.revision))
    return failed(`${nameOf(state, aborted.revision)} was aborted`);
  const left = own.find(({ retired }) => retired && retired.at >= startedAt);
  if (left) return failed(`${nameOf(state, left.hash)} was withdrawn`);
  if (!isTracked(state)) return failed('another revision has been asked for');
  const until = since + run.spec.gitTimeoutMs;
  return now < until
    ? { is: 'releasing', until, reason: 'its images have yet to arrive from Git' }
    : failed(`its images have not arrived from Git within ${duration(run.spec.gitTimeoutMs)}`);
}

function failed(reason: string): Progress {
  return { is: 'failed', reason };
}

function formerStable(state: Rollout, images: readonly string[]): Hash | undefined {
  return Object.values(state.revisions)
    .filter((each) => hasBeenStable(each) && !hasAll(state, each.hash, images))
    .sort((a, b) => (b.stableUntil ?? 0) - (a.stableUntil ?? 0))[0]?.hash;
}

/** Someone has gone back on it, so the stages that follow must not go on as if it stood. */
export function isTakenBack(state: Rollout, { from, images }: Promoted): boolean {
  return !hasAll(state, state.stable, images) && (state.stable === from || !!state.rollback);
}

/** Its revisions with those images that are no longer meant to serve. */
export function withdrawnRevisions(state: Rollout, images: readonly string[]): readonly Hash[] {
  return Object.keys(state.revisions).filter(
    (hash) => hash !== state.release?.revision && bringsAny(state, hash, images),
  );
}
