// Which runs of trains an action on a member would stop. The server's rules are in the domain's `train/members.ts`.
import type { Status } from '@sluice/client';
import { requestedIn, type Change } from '../actions/action';

export type Membership = NonNullable<Status['runs']>[number];

export function warningsAboutRuns(status: Status, change: Change): string[] {
  return (status.runs ?? []).flatMap((membership) => {
    const { train, run, phase, onFailure } = membership;
    const when = phase === 'Running' && whenStopped(status, membership, change);
    if (!when) return [];
    const promoted = onFailure === 'rollback' ? 'are rolled back' : 'keep their new images';
    return `${when} stops run ${run} of the train ${train}. Its other members in mid-release are aborted, and those that it has promoted ${promoted}.`;
  });
}

/** The beginning of a sentence, or undefined if the run goes on. */
function whenStopped(
  status: Status,
  { images, revisions, isAwaited, promotedFrom }: Membership,
  { withdraws, target, replaces, isRollback }: Change,
): string | undefined {
  const hasImages = (hash = ''): boolean => revisions.includes(hash);
  const keepsImages = replaces
    ? !images.includes(replaces) && hasImages(requestedIn(status)?.hash)
    : hasImages(target?.hash);
  if (keepsImages) return undefined;
  if (promotedFrom) {
    if (isRollback) return 'This';
    return target?.hash === promotedFrom
      ? `Once ${target.displayName} is stable again, this`
      : undefined;
  }
  const inFlight = status.revisions.filter(
    ({ hash, role }) => hasImages(hash) && ['canary', 'waiting'].includes(role),
  );
  if (inFlight.length === 0 || !inFlight.every((each) => withdraws.includes(each)))
    return undefined;
  if (isAwaited) return 'This';
  // Before its stage, the run would ask for its images again. It does not retry what was aborted.
  return target || replaces ? undefined : 'When its stage starts, this';
}
