// Rule 2: traffic leaves before pods do. A weight that has been replaced stays in force, in the intent's
// `earlier`, until steps/verify.ts has seen its successor on every rule and waited out the settle time.
// Only then does it record `TrafficSettled`, and only then is a lane drained. Until that,
// steps/pods/sizing.ts keeps pods for the largest share in force, and planner/start-release.ts holds a
// newer revision back.
//
// Two smaller things drain in the same way: a revision from a Service (steps/verify-selectors.ts), and a
// single pod from every Service (steps/pods/drain-pods.ts).
import type { Lane } from '../events/values';
import { splitsInForce } from '../rollout/intent';
import type { ManagedBackend } from '../spec/layout';
import { reaches, shareOf } from '../spec/split';
import type { View } from '../world/view';

/** A Service's selector is read by kube-controller-manager alone, and a subset's by every proxy. */
export const CONTROLLER_LAG_MS = 1000;

/** The largest share that may still be in force. */
export function peakShare({ state }: View, lane: Lane): number {
  const { traffic } = state.intent;
  return traffic
    ? Math.max(...splitsInForce(traffic).map(({ weights }) => shareOf(weights, lane)))
    : 0;
}

export function isDrained({ state }: View, lane: Lane): boolean {
  const { traffic } = state.intent;
  return !traffic || !splitsInForce(traffic).some((split) => reaches(split, lane));
}

/** Whether any request can arrive at a member, through the managed routes or another way. */
export function isExposed(view: View, member: ManagedBackend): boolean {
  if (member.place === 'active' || member.place === 'preview' || member.public) return true;
  return view.seen.reached.includes(member.backend) || !isDrained(view, member.place);
}

/** Whether it has every request once the rollout is at rest. */
export function carriesAll({ state }: View, { place }: ManagedBackend): boolean {
  return place === 'active' || place === state.intent.home;
}
