import type { Member } from '../layout';
import { amountOf, fewestPodsFor, podsFor } from '../replicas';
import { anchorOf, includes, selectionOf, sizeOf, wiringOf, type Hash } from '../rollout';
import type { Situation } from './goal';
import { retainedUntil } from './retention';
import { isExposed, membersOf, peakShare } from './view';

/** Rule 5: the one place that says how many pods a revision should have, a restart's surge aside. */
export function targetSize(s: Situation, revision: Hash): number {
  if (s.state.replicas === 0) return 0;
  const floors = membersOf(s).map((member) => floorFor(s, member, revision));
  return Math.max(goalSize(s, revision), ...floors);
}

function goalSize(s: Situation, revision: Hash): number {
  const { state, goal } = s;
  if (revision === goal.stable) return goal.counts.stable;
  if (revision === goal.candidate) return goal.counts.canary;
  return retainedUntil(s, revision) > s.now ? Math.min(sizeOf(state, revision), state.replicas) : 0;
}

/** Rule 2: what a revision must keep for the requests that can still reach it through a member. */
function floorFor(s: Situation, member: Member, revision: Hash): number {
  const { state, goal } = s;
  const { selects, leaving } = selectionOf(state.intent, member.backend);
  const reachable =
    includes(selects, revision) || leaving.some((entry) => entry.revision === revision);
  const size = state.intent.sizes[revision];
  if (!size || !reachable || !isExposed(s, member)) return 0;
  const share = anchorOf(selects) === revision ? shareThrough(s, member) : 0;
  const forShare = podsFor(state.replicas, share);
  if (revision === goal.stable) return Math.max(forShare, Math.min(size.replicas, 1));
  // Any other follows the replica count in proportion, so that nothing revives or inflates it.
  const inProportion = size.of === 0 ? forShare : podsFor(state.replicas, size.replicas / size.of);
  if (revision === goal.candidate) {
    const belowGoal =
      goal.split && share <= goalShare(s, member) ? 0 : Math.min(forShare, inProportion);
    return Math.max(belowGoal, Math.min(size.replicas, 1));
  }
  const shrinks = state.config.settings.dynamicStableScale || wiringOf(state).kind === 'basic';
  const kept = Math.min(size.replicas, shrinks ? 1 : state.replicas);
  return Math.max(Math.min(forShare, inProportion), kept);
}

function shareThrough(s: Situation, { place }: Member): number {
  if (place === 'a' || place === 'b') return peakShare(s, place);
  return place === 'active' && wiringOf(s.state).kind === 'blueGreen' ? 1 : 0;
}

function goalShare({ goal: { split } }: Situation, { place }: Member): number {
  if (!split || (place !== 'a' && place !== 'b')) return 0;
  return split.weights[place] / (split.weights.a + split.weights.b);
}

/** The candidate's pods that must be there before it is given `share`, or a step is complete. */
export function podsToProceed({ state, goal }: Situation, share: number): number {
  const all = Math.min(goal.counts.canary, podsFor(state.replicas, share));
  const threshold = state.config.settings.replicaProgressThreshold;
  if (!threshold) return all;
  // The threshold spares a release from waiting for stragglers. It cannot starve a share.
  return Math.min(
    all,
    Math.max(amountOf(threshold, all, 'up'), fewestPodsFor(state.replicas, share)),
  );
}
