// Which revision each Service or subset is to select. It is the same for every strategy.
import type { Hash } from '../events/values';
import { anchorOf, includes, isOnly, isPair } from '../rollout/intent';
import { isDrained, isExposed } from '../safety/drain';
import { mayRewireNow } from '../safety/fallback';
import { isLane, layoutOf, type ManagedBackend } from '../spec/layout';
import { selectsOf, type View } from '../world/view';
import { isGated } from './gated';
import type { Draft } from './goal';
import { retainedUntil } from './retention';

/** Undefined: whatever it does now. */
export function selectGoal(
  view: View,
  draft: Draft,
  member: ManagedBackend,
): Hash | 'all' | undefined {
  const stable = draft.stable.revision;
  if (isBeingUnpinned(view, draft, member)) return 'all';
  if (member.place === 'active') return draft.active ?? stable;
  if (member.place === view.state.intent.home) {
    // The former stable revision answers for the home lane until that has drained.
    const mayMove =
      !draft.isHandBack ||
      isDrained(view, member.place) ||
      includes(selectsOf(view, member), stable);
    return mayMove ? stable : undefined;
  }
  // The spare lane is the way round.
  if (draft.isHandBack && isLane(member.place) && isDrained(view, member.place)) return stable;
  const { canary } = draft;
  if (canary && (canary.pods > 0 || view.state.replicas === 0)) return canary.revision;
  return withoutCanary(view, stable, member);
}

/** For the spare lane or the preview Service, between releases. */
function withoutCanary(view: View, stable: Hash, member: ManagedBackend): Hash | undefined {
  const { state, now } = view;
  const selects = selectsOf(view, member);
  const anchor = anchorOf(selects);
  if (anchor === undefined) return stable;
  if (isLane(member.place) && !isDrained(view, member.place)) return undefined;
  // Pointing it back at the stable revision would only make the next release wait for another drain.
  const isAboutToBeTaken = state.waiting && !state.paused && !mayRewireNow(view) && !isGated(view);
  // After a removal nothing guards the routes, and a sync from Git may send requests to either lane.
  const isIdle = !isExposed(view, member) && state.standing !== 'removing';
  const stays = isIdle || isAboutToBeTaken || retainedUntil(view, anchor) > now;
  if (!stays) return stable;
  return isPair(selects) ? anchor : undefined;
}

/** A Service that new wiring leaves out must not stay pinned to a revision that will one day go. */
function isBeingUnpinned(view: View, draft: Draft, member: ManagedBackend): boolean {
  const { state } = view;
  const stable = draft.stable.revision;
  if (!mayRewireNow(view) || draft.isHandBack) return false;
  const kept = layoutOf(state.config.wiring).members.some(
    ({ backend }) => backend === member.backend,
  );
  const selects = selectsOf(view, member);
  const othersGone = Object.entries(state.intent.sizes).every(
    ([revision, size]) => revision === stable || size.replicas === 0,
  );
  // One that was never pinned is pinned first, since another revision's pods stay while it selects them.
  return (
    !kept &&
    othersGone &&
    (selects === 'all' || isOnly(selects, stable) || !isExposed(view, member))
  );
}
