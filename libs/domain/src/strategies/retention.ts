import type { Hash } from '../events/values';
import { hasPendingWiring, sizeOf, wiringOf } from '../rollout/state';
import type { View } from '../world/view';

/** Until when a retired revision keeps its pods for a quick way back, or for debugging. */
export function retainedUntil({ state }: Pick<View, 'state'>, hash: Hash): number {
  const { retired } = state.revisions[hash] ?? {};
  const { settings } = state.config;
  const leaving = state.standing === 'removing' || hasPendingWiring(state);
  if (!retired || leaving || sizeOf(state, hash) === 0 || wiringOf(state).kind === 'basic')
    return 0;
  if (state.aborted?.revision === hash) {
    if (settings.abortScaleDownDelayMs === 'forever') return Infinity;
    const stage = state.intent.traffic?.stage;
    const backAt = stage?.name === 'verified' ? stage.at : 0;
    return Math.max(retired.at, backAt) + settings.abortScaleDownDelayMs;
  }
  // A newer revision does not cut the delay short, but it ends one that has no end.
  if (retired.as === 'aborted' && settings.abortScaleDownDelayMs !== 'forever')
    return retired.at + settings.abortScaleDownDelayMs;
  if (retired.as !== 'replaced') return 0;
  const newer = Object.values(state.revisions).filter(
    (other) => other.retired?.as === 'replaced' && other.retired.at > retired.at,
  );
  const withinLimit = newer.length < (settings.scaleDownDelayRevisionLimit ?? Infinity);
  return withinLimit ? retired.at + settings.scaleDownDelayMs : 0;
}
