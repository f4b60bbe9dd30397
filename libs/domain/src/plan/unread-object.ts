import { wait, type Moves } from './moves';
import type { View } from './view';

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
  const taken = state.owner?.taken;
  if (!taken || !object) return false;
  const { generation, abortedAtMark } = object;
  const hasNewAbort =
    abortedAtMark !== undefined && !(taken.signals.abort && taken.mark === abortedAtMark);
  // An offline reading has no digest, since it leaves most of the spec unread.
  return hasNewAbort || generation !== taken.generation || taken.digest === '';
}
