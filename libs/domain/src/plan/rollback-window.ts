import { rollbackWindowOf } from '../history';
import { revisionOf, wiringOf, type Hash } from '../rollout';
import { retainedUntil } from './retention';
import type { View } from './view';

/** A return within `rollbackWindow`, or to a blue-green revision that is still warm, has no steps. */
export function isWayBack(view: View, revision: Hash): boolean {
  const { state, now } = view;
  const isWarm =
    wiringOf(state).kind === 'blueGreen' &&
    revisionOf(state, revision).retired?.as === 'replaced' &&
    retainedUntil(view, revision) > now;
  return isWarm || rollbackWindowOf(state).some(({ hash }) => hash === revision);
}
