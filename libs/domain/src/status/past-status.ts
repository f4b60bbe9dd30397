// What the log alone can tell of a rollout, with no worker's report beside it.
import type { Hash } from '../events/values';
import { includes, isDrainingPods } from '../rollout/intent';
import { nameOf, namesOf } from '../rollout/names';
import { sizeOf, wiringOf, type Rollout } from '../rollout/state';
import { layoutOf } from '../spec/layout';
import { count } from '../support/words';
import type { RolloutStatus } from './status';
import { statusOf, trafficOf } from './status-of';

/** The status at `now`, as far as the events tell it. Its pods are only those that were asked for. */
export function pastStatusOf(state: Rollout, now: number): RolloutStatus {
  const activity = activityOf(state);
  const phase = activity ? 'Progressing' : 'Healthy';
  const status = statusOf(state, { version: state.version, phase, pods: {} }, now);
  if (status.phase === 'Progressing') return { ...status, message: activity ?? 'being removed' };
  return { ...status, message: [status.message, moveOf(state)].filter(Boolean).join('; ') };
}

export function selectorsOf(state: Rollout): readonly { backend: string; selects: string }[] {
  return Object.entries(state.intent.selections).map(([backend, { selects }]) => ({
    backend,
    selects: namesOf(state, selects),
  }));
}

/** Whether requests are on their way to a revision, or are not yet known to have stopped. */
export function isInService(state: Rollout, hash: Hash): boolean {
  const wiring = wiringOf(state);
  const traffic = trafficOf(state, hash);
  if (traffic) return traffic.written > 0 || traffic.verified > 0;
  const active = layoutOf(wiring).members.find(({ place }) => place === 'active');
  const selection = wiring.kind === 'blueGreen' && state.intent.selections[active?.backend ?? ''];
  return sizeOf(state, hash) > 0 && (!selection || includes(selection.selects, hash));
}

/** No release runs or waits, and no traffic is moving. */
export function isQuiet(state: Rollout): boolean {
  return !state.release && !state.waiting && !moveOf(state);
}

/** Nothing is under way, and no revision but the stable one has a pod. */
export function isAtRest(state: Rollout): boolean {
  const isKept = (hash: Hash): boolean => hash !== state.stable && sizeOf(state, hash) > 0;
  return !state.release && !moveOf(state) && !Object.keys(state.intent.sizes).some(isKept);
}

function activityOf(state: Rollout): string | undefined {
  const { release, waiting, stable } = state;
  const parts = [
    release &&
      `releasing ${nameOf(state, release.revision)}, with ${release.step} of ${count(release.steps.length, 'step')} done`,
    moveOf(state),
    waiting && `${nameOf(state, waiting.revision)} waits for its turn`,
  ];
  return parts.filter(Boolean).join('; ') || (stable ? undefined : 'no revision serves yet');
}

function moveOf(state: Rollout): string | undefined {
  const { traffic, selections } = state.intent;
  if (traffic && traffic.stage.name !== 'verified') return 'a traffic shift is not verified yet';
  if (traffic && traffic.earlier.length > 0) return 'the earlier weights are draining';
  if (isDrainingPods(state.intent)) return 'pods are leaving their Services';
  const [leaver] = Object.values(selections).flatMap(({ leaving }) => leaving);
  return leaver && `${nameOf(state, leaver.revision)} is draining`;
}
