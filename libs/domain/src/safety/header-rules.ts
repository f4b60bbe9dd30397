// An ALB's controller keeps a listener rule only if its action is unchanged. It pairs the others by
// priority, modifies those, and creates new ones last. A write that adds a header rule and changes
// the weights therefore turns the live rule into the header rule, and plain requests get 404 until
// a creation that may be throttled or refused. So one write changes the weights or the header
// rules, never both, and the controller must be seen to have finished with one before the other.
import { type ExperimentGroup, type Split, type Weights } from '../events/values';
import type { Traffic } from '../rollout/intent';
import { revisionOn } from '../rollout/state';
import { freshMark, markedWeights, markShowing } from '../spec/marks';
import {
  headerWeights,
  LANES,
  laneWeights,
  otherLane,
  sameSplit,
  type Target,
} from '../spec/split';
import { same } from '../support/fingerprint';
import type { Observation, RouteFact } from '../world/observation';
import { hasServingPod, type View } from '../world/view';
import { isAttested } from './evidence';

// At a full rule quota a header rule stays half made: the live rule has moved down, with nothing in its
// place. New weights then make the controller delete that rule before it creates the next. So where
// that cannot be ruled out, the header rule is first taken back, with the weights as they are.

/** For a controller that is idle to begin on one write, so that it does not merge it with the next. */
const PICK_UP_MS = 5000;

/** Why `nextSplit` has no write to make. */
export function whyHeaderRulesWait({ seen: { rules } }: View): string {
  const reason = 'the load balancer has to finish with the header rules first';
  return rules && !rules.known ? `${reason}, and ${rules.reason}` : reason;
}

/** Whether a change of an ALB's header rules has to be verified before the next write. */
export function awaitsHeaderRules({ seen }: View, traffic: Traffic): boolean {
  return (
    seen.routes.some(({ headerRules }) => headerRules) &&
    onDisplay(traffic).some((each) => !sameRoutes(each, traffic.lastVerified))
  );
}

/**
 * The next write on the way to `target`. Undefined while there is none that is safe.
 * If the last one `isHeldUp` on some route, it is never verified, so no reading tells how far an ALB has come.
 */
export function nextSplit(
  view: View,
  traffic: Traffic,
  target: Target,
  isHeldUp: boolean,
): Split | undefined {
  const ordered = view.seen.routes.filter(({ headerRules }) => headerRules);
  if (ordered.length === 0) return marked(traffic, target);
  const { split, stage, lastVerified } = traffic;
  const isDrifted = stage.name === 'drifted';
  // A rule with a header rule's weights would hide one that is still to be deleted.
  const remarked = (next: Target): Split => marked(traffic, next, LANES.map(headerWeights));
  // The least risky write to a listener whose rules are not known: it makes no rule a header rule.
  const withoutHeaders = (): Split | undefined => {
    const next = withHeaders(target);
    return isDrifted || !sameSplit(next, split) ? remarked(next) : undefined;
  };

  const disturbed = ordered.find(({ headerRules }) => headerRules === 'disturbed');
  if (isDrifted && disturbed) return takeBackFound(view, traffic, disturbed) ?? withoutHeaders();
  if (hasFoundWeights(view, traffic))
    return isPickedUp(view, traffic) ? remarked(withHeaders(target)) : undefined;
  if (awaitsHeaderRules(view, traffic)) {
    const isPartlyWritten = isHeldUp && ordered.some(({ epoch }) => epoch >= traffic.epoch);
    const isUnknown = isPartlyWritten || isBlindToDeadLane(view, traffic);
    // With the weights untouched, the controller only has to move the live rule back.
    const mustTakeBack = isHalfDone(view, traffic) || (isUnknown && mayBeHalfDone(view, traffic));
    if (mustTakeBack && !sameRoutes(split, lastVerified))
      return withHeaders(split, lastVerified?.headers);
    return isHeldUp || isWaitingWorse(view, traffic, target) ? withoutHeaders() : undefined;
  }

  const keepsWeights = !isDrifted && sameSplit(withHeaders(target), withHeaders(split));
  if (keepsWeights && stage.name === 'verified' && !sameRoutes(split, target))
    return withHeaders(split, target.headers);
  // Header rules that are no longer wanted stay for now, and lead where plain requests go.
  const { home } = view.state.intent;
  const lane = target.headers?.lane ?? (target.weights[home] > 0 ? home : otherLane(home));
  const next = withHeaders(target, split.headers && { ...split.headers, lane });
  return isDrifted || !sameSplit(next, split) ? remarked(next) : undefined;
}

/** A header rule that is found at an adoption may be half made. */
function takeBackFound(view: View, traffic: Traffic, { seen }: RouteFact): Split | undefined {
  if (traffic.lastVerified || !seen?.headers || !mayTakeBack(view, seen.headers)) return undefined;
  const mark = markShowing(traffic.split, laneWeights(seen));
  return mark === undefined ? undefined : { ...withHeaders(traffic.split), mark };
}

/** Whether the last write is such a one. A rule that shows it proves nothing, so a new mark has to follow. */
export function hasFoundWeights({ seen }: View, traffic: Traffic): boolean {
  const { split, stage, earlier, lastVerified } = traffic;
  if (lastVerified || stage.name === 'drifted') return false;
  return (
    seen.routes.some(({ headerRules }) => headerRules) &&
    earlier.some(
      (each) => each.split.headers && same(markedWeights(each.split), markedWeights(split)),
    )
  );
}

/**
 * The canary's first header rule has not been seen yet. A listener may look as
 * it should after this take-back before the controller has begun, so only a lane with weight can rest on it.
 */
function mayBeHalfDone(view: View, traffic: Traffic): boolean {
  const { split, lastVerified } = traffic;
  if (!split.headers || !lastVerified || lastVerified.headers) return false;
  return split.weights[split.headers.lane] > 0 && mayTakeBack(view, split.headers);
}

/** Rule 1 holds for the requests with that header, which go to the other lane too. */
function mayTakeBack(view: View, { lane }: NonNullable<Split['headers']>): boolean {
  return hasServingPod(view, revisionOn(view.state, otherLane(lane)) ?? '');
}

export function pickedUpAt({ stage }: Traffic): number {
  return stage.name === 'written' ? stage.at + PICK_UP_MS : Infinity;
}

function isPickedUp({ seen, now }: View, traffic: Traffic): boolean {
  // With broken wiring, no write is recorded as made.
  return seen.problems.length > 0 || now >= pickedUpAt(traffic);
}

function marked(traffic: Traffic, target: Target, taken: readonly Weights[] = []): Split {
  const shown = [...onDisplay(traffic), ...taken.map((weights) => ({ weights, mark: 0 }))];
  // Until a first write is verified, any of the marks from before the adoption may be on display too.
  const lowest = traffic.lastVerified ? 0 : Math.max(...shown.map(({ mark }) => mark));
  return { ...target, mark: freshMark(target, shown, lowest) };
}

/** What a listener may show now, or come to show with no further write. */
function onDisplay({ split, earlier }: Traffic): readonly Split[] {
  return [split, ...earlier.filter(({ until }) => until === undefined).map((each) => each.split)];
}

/** Whether no reading is going to end the wait, or requests fail for as long as it lasts. */
function isWaitingWorse(view: View, traffic: Traffic, target: Target): boolean {
  const { state, seen, now } = view;
  const { stage, epoch, split, lastVerified } = traffic;
  if (seen.problems.length > 0 || stage.name === 'drifted') return true;
  // A change that has not been written may never be, as when its lane has lost its pods.
  if (stage.name !== 'written')
    return !sameRoutes(split, lastVerified) && seen.routes.every((route) => route.epoch < epoch);
  const rules = readingOf(view, traffic);
  if (!rules) return false;
  // Rule 3: no deadline passes an unknown. Rule 7: a lane with no pod does.
  if (!rules.known) {
    const isTakenBack = sameRoutes(split, lastVerified);
    return isBlindToDeadLane(view, traffic) && (!isTakenBack || isPickedUp(view, traffic));
  }
  if (isHalfDone(view, traffic)) return false;
  // A controller that is only slow may be left half done by this write. A deadline takes that risk to
  // move weight, as in an abort. For anything less it takes an admin's word.
  const movesWeight = !sameSplit(
    { ...split, weights: target.weights, experiment: target.experiment },
    split,
  );
  return (
    isAttested(view, {}) ||
    (movesWeight && now >= stage.at + state.config.settings.progressDeadlineMs)
  );
}

function isBlindToDeadLane(view: View, traffic: Traffic): boolean {
  const rules = readingOf(view, traffic);
  const isUnreadable = rules?.known === false && rules.retryInMs === undefined;
  return isUnreadable && feedsDeadLane(view, traffic.split);
}

function feedsDeadLane(view: View, { weights, experiment }: Split): boolean {
  const isFed = ({ service = '', hash }: ExperimentGroup): boolean =>
    !!experiment?.weights[service] && !hasServingPod(view, hash);
  if (view.state.experiment?.groups.some(isFed)) return true;
  return LANES.some((lane) => {
    const revision = revisionOn(view.state, lane);
    return weights[lane] > 0 && revision !== undefined && !hasServingPod(view, revision);
  });
}

function isHalfDone(view: View, traffic: Traffic): boolean {
  const rules = readingOf(view, traffic);
  return !!rules?.known && !rules.value.applied && rules.value.lacksHeaderRule === true;
}

/** The one that `verifyTraffic` has asked for, of the last write. */
function readingOf({ seen: { rules } }: View, { stage }: Traffic): Observation['rules'] {
  return stage.name === 'written' && rules && rules.since >= stage.at ? rules : undefined;
}

function sameRoutes(left: Target, right: Target | undefined): boolean {
  return same(left.headers?.routes ?? [], right?.headers?.routes ?? []);
}

function withHeaders<Base extends Target>(base: Base, headers?: Target['headers']): Base {
  const { headers: _replaced, ...rest } = base;
  return { ...rest, ...(headers && { headers }) } as Base;
}
