// Pods take longer to start than weights take to move, so a run of `setWeight` steps starts its pods together.
import type { Release } from '../release/lifecycle';
import { isPausedOrInconclusive } from '../release/progress';
import { isStepGated } from '../rollout/gates-ahead';
import { sizeOf } from '../rollout/state';
import { readyPods, type View } from '../world/view';

/** `podsAt` is the canary's size at a step, and `pods` is its size at the present one. */
export function podsAhead(
  view: View,
  release: Release,
  pods: number,
  podsAt: (step: number) => number,
): number {
  const { state } = view;
  // Whoever has set that wants as few pods as possible.
  if (state.config.settings.dynamicStableScale) return 0;
  const most = Math.max(0, ...stepsAhead(view, release).map(podsAt));
  // An image that cannot start is tried on the step's own pods alone. Those that have started stay.
  const mayStart =
    pods > 0 && readyPods(view, release.revision).length >= pods && !isPausedOrInconclusive(state);
  return mayStart ? most : Math.min(most, sizeOf(state, release.revision));
}

/** The steps that will follow with nobody's consent: no pause, analysis, experiment or gate comes before them. */
function stepsAhead({ state, seen }: View, release: Release): readonly number[] {
  const { steps, analyses } = release;
  const ahead: number[] = [];
  for (let step = release.step + 1; steps[step - 1]?.kind === 'setWeight'; step++) {
    const follows =
      step === steps.length ? !analyses?.background : steps[step]?.kind === 'setWeight';
    if (!follows || isStepGated(state, release, seen.releaseGates?.gates, step)) break;
    ahead.push(step);
  }
  return ahead;
}
