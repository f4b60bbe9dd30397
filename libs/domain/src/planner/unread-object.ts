import { wait, type Moves } from '../world/moves';
import type { View } from '../world/view';

const POLL_MS = 1000;

/**
 * After an outage a timed pause may have run out, while a pause, a revert or an abort still waits on
 * the object. So a release starts or moves on only once the log has read that.
 */
export function* onceObjectIsRead(view: View, moves: Moves): Moves {
  for (const move of moves) {
    if ('record' in move && isUnread(view))
      return yield wait(
        'verify',
        'reading its Rollout object',
        'it has changed',
        view.now + POLL_MS,
      );
    yield move;
  }
}

function isUnread({ state, seen: { object } }: View): boolean {
  const lastSynced = state.owner?.lastSynced;
  if (!lastSynced || !object) return false;
  const { generation, abortedAtMark } = object;
  const hasNewAbort =
    abortedAtMark !== undefined && !(lastSynced.signals.abort && lastSynced.mark === abortedAtMark);
  // An offline reading has no digest, since it leaves most of the spec unread.
  return hasNewAbort || generation !== lastSynced.generation || lastSynced.digest === '';
}
