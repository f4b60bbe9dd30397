import type { Hash } from '../events/values';
import { rollbackWindowOf } from '../rollout/history';
import { revisionOf, wiringOf } from '../rollout/state';
import type { View } from '../world/view';
import { retainedUntil } from './retention';

/** A return within `rollbackWindow`, or to a blue-green revision that is still warm, has no steps. */
export function isWayBack(view: Pick<View, 'state' | 'now'>, revision: Hash): boolean {
  const { state, now } = view;
  const isWarm =
    wiringOf(state).kind === 'blueGreen' &&
    revisionOf(state, revision).retired?.as === 'replaced' &&
    retainedUntil(view, revision) > now;
  return isWarm || rollbackWindowOf(state).some(({ hash }) => hash === revision);
}
