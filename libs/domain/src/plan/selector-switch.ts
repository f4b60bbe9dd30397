import { pairOf } from '../effects';
import { isService, type Backend, type Member } from '../layout';
import { WORKLOAD, type PodFact } from '../observation';
import {
  includes,
  isOnly,
  isPair,
  roleKeysOf,
  selectionOf,
  sizeOf,
  type Hash,
  type Leaver,
  type Selects,
} from '../rollout';
import { duration, nameOf } from '../words';
import { capacityOf, isAmong, targetsOf, timed } from './capacity';
import { isDressed } from './dress';
import type { Situation } from './goal';
import { record, wait, type Move, type Moves } from './moves';
import { isBehind, namedSelectors, selectsAs } from './reach';
import { acceptedShortfall, missingPods } from './shortfall';
import { revisionToKeep, targetSize } from './sizing';
import {
  CONTROLLER_LAG_MS,
  hasServingPod,
  isExposed,
  isSelectorWritten,
  isStarting,
  livePods,
  membersOf,
  proofKey,
  REGISTRATION_MS,
  sameSelects,
  selectsOf,
  settleMs,
  type View,
} from './view';

/** A selector that someone else has moved is taken as found, and moved back by the usual rules. */
export function* noticeSelectorDrift(s: Situation): Moves {
  for (const member of membersOf(s)) {
    const { backend } = member;
    const fact = s.seen.selectors[backend];
    const { selects, previous, epoch } = selectionOf(s.state.intent, backend);
    if (!fact) continue;
    const isCovered =
      selects === 'all' || selects.every((revision) => includes(fact.selects, revision));
    const isUnwritten = fact.epoch < epoch && sameSelects(fact.selects, previous);
    if ((isCovered || isUnwritten) && !wouldStrand(s, member)) continue;
    const found = knownSelects(s, fact.selects);
    yield record({
      type: 'SelectorDrifted',
      backend,
      selects: found,
      leaving: leftOut(s, selects, found),
    });
  }
}

/** Whether writing the intent now would drop the only pods that serve. */
function wouldStrand(s: Situation, member: Member): boolean {
  const serving = s.seen.pods.filter(
    (pod) => pod.containersReady && !pod.terminating && isBehind(s, member.backend, pod),
  );
  const dropsAll = serving.every(({ revision }) => !includes(selectsOf(s, member), revision));
  return s.state.replicas > 0 && isExposed(s, member) && serving.length > 0 && dropsAll;
}

/** A hash that is not ours is let go of, so that its pods keep serving beside ours. */
export function knownSelects({ state }: View, selects: Selects): Selects {
  return selects !== 'all' && selects.every((hash) => hash in state.revisions) ? selects : 'all';
}

/** Rule 6: outright only where nothing can arrive. Everywhere else, make before break. */
export function* switchSelectors(s: Situation): Moves {
  for (const member of membersOf(s)) {
    const wanted = s.goal.selects[member.backend];
    const selects = selectsOf(s, member);
    if (wanted === undefined || !isSelectorWritten(s, member.backend)) continue;
    if (wanted === 'all') {
      if (selects !== 'all') yield switchTo(s, member, 'all');
    } else if (isOnly(selects, wanted)) continue;
    else if (!isExposed(s, member)) yield* moveAway(s, member, [wanted]);
    else if (selects === 'all' && !wouldMatch(s, member, wanted))
      yield* pinAsFound(s, member, wanted);
    else if (selects === 'all' || selects.includes(wanted)) yield* narrow(s, member, wanted);
    else if (selects.length === 1) yield* moveAway(s, member, [selects[0], wanted]);
    else {
      const serving = revisionToKeep(s, selects);
      yield* serving ? narrow(s, member, serving) : moveAway(s, member, [selects[0], wanted]);
    }
  }
}

/** A selector that is not pinned yet still has its role labels. */
function wouldMatch(s: Situation, { backend }: Member, revision: Hash): boolean {
  const { stable, config } = s.state;
  const { stableMetadata, canaryMetadata } = config.settings;
  const role = revision === (stable ?? s.goal.stable) ? stableMetadata : canaryMetadata;
  return namedSelectors(s).every(
    (selector) => selector.backend !== backend || selectsAs(s, selector, revision, role),
  );
}

/** It is pinned to the pods that serve behind it, so that it can go on without its role labels. */
function* pinAsFound(s: Situation, member: Member, wanted: Hash): Moves {
  const behind = s.seen.pods.filter(
    (pod) => pod.containersReady && !pod.terminating && isBehind(s, member.backend, pod),
  );
  const serving = behind.find(({ revision }) => revision in s.state.revisions);
  yield* moveAway(s, member, [serving?.revision ?? wanted]);
}

function* narrow(s: Situation, member: Member, revision: Hash): Moves {
  const { state } = s;
  const selects = selectsOf(s, member);
  const carriesAll = member.place === 'active' || member.place === state.intent.home;
  const goingBack = selects !== 'all' && selects[0] === revision;
  const othersServe = s.seen.pods.some(
    (pod) => pod.containersReady && pod.revision !== revision && includes(selects, pod.revision),
  );
  const size = Math.max(
    1,
    sizeOf(state, revision),
    revision === s.goal.stable ? 0 : targetSize(s, revision),
  );
  let pods = Math.min(state.replicas, carriesAll ? size : 1);
  // Where no other pod serves, as in a hand-back to the very same ones, there are no more to be had.
  const isAlone = s.goal.handover || !othersServe;
  const short = isAlone ? missingPods(s, revision) : acceptedShortfall(s, revision, pods);
  pods = Math.max(Math.min(1, pods), pods - short);
  // Rule 7: where nothing serves, nothing can be lost, and a waiting fix must not be held up.
  if (state.waiting && !othersServe && !hasServingPod(s, revision)) pods = 0;
  if (goingBack && !othersServe) pods = 0;
  const demand = { backend: member.backend, revision, pods, live: goingBack, returning: goingBack };
  const capacity = yield* capacityOf(s, demand);
  if (capacity.pods >= pods) yield* moveAway(s, member, [revision]);
  else
    yield wait(
      'selector-switch',
      activityOf(s, member.backend, revision),
      capacity.reason,
      capacity.until,
    );
}

function* moveAway(s: Situation, member: Member, selects: Exclude<Selects, 'all'>): Moves {
  const { backend } = member;
  const target = selects[1] ?? selects[0];
  const before = selectionOf(s.state.intent, backend);
  // Targets from the last time that it was selected could pass for new ones.
  if (before.leaving.some(({ revision, leftAt }) => revision === target && leftAt === undefined))
    return;
  const gated = leftOut(s, before.selects, selects)
    .filter((revision) => revision === s.goal.stable || revision === s.goal.candidate)
    .flatMap((revision) => livePods(s, revision))
    .find(
      (pod) =>
        isStarting(s, pod) && pod.pendingGates.some((gate) => s.seen.gates[gate] === backend),
    );
  if (!gated) yield switchTo(s, member, selects);
  else
    yield wait(
      'selector-switch',
      activityOf(s, member.backend, target),
      `the readiness gate of ${gated.name} has not passed`,
    );
}

function switchTo(s: Situation, member: Member, selects: Selects): Move {
  const leaving = leftOut(s, selectsOf(s, member), selects);
  const registering = leaving.filter((revision) => mayBeRegistering(s, member, revision));
  const { backend } = member;
  return record({
    type: 'SelectorSwitched',
    backend,
    selects,
    leaving,
    ...(registering.length > 0 && { registering }),
    compensation: s.state.compensating,
  });
}

/** That a pod is no target proves nothing, if it has only just been selected and was never seen as one. */
function mayBeRegistering(s: Situation, member: Member, revision: Hash): boolean {
  if (!s.seen.balanced.includes(member.backend) || !isExposed(s, member)) return false;
  const selects = selectsOf(s, member);
  const proofs = s.state.intent.proofs[member.backend]?.[revision] ?? {};
  const isNew = (pod: PodFact): boolean =>
    (isPair(selects) && selects[1] === revision) ||
    (pod.readySince ?? s.now) + REGISTRATION_MS > s.now;
  return (
    revision !== s.goal.stable &&
    livePods(s, revision).some(
      (pod) => pod.containersReady && !(proofKey(pod) in proofs) && isNew(pod),
    )
  );
}

/** The revisions with pods that `before` selects and `after` does not. */
function leftOut(s: Situation, before: Selects, after: Selects): Hash[] {
  // A pair's label comes off when this drain ends, so there is one even with no pod to wait for.
  if (isPair(before)) return before.filter((revision) => !includes(after, revision));
  return [...Object.keys(s.state.intent.sizes), WORKLOAD].filter(
    (revision) =>
      includes(before, revision) &&
      !includes(after, revision) &&
      (sizeOf(s.state, revision) > 0 || livePods(s, revision).length > 0),
  );
}

function activityOf(s: Situation, backend: Backend, revision: Hash): string {
  return `pointing ${backend} at ${nameOf(s.state, revision)}`;
}

export function* writeSelectors(s: Situation): Moves {
  for (const { backend } of membersOf(s)) {
    if (!s.seen.selectors[backend] || isSelectorWritten(s, backend)) continue;
    const { selects, epoch } = selectionOf(s.state.intent, backend);
    if (isPair(selects) && !(yield* isLabelled(s, backend, selects))) continue;
    yield {
      effect: {
        kind: isService(backend) ? 'writeService' : 'writeSubset',
        backend,
        selects,
        epoch,
        roleKeys: roleKeysOf(s.state.config.settings),
      },
    };
  }
}

/** Labels and selectors travel apart, so the pods that serve get theirs a while before it is asked for. */
function* isLabelled(s: Situation, backend: Backend, pair: readonly [Hash, Hash]): Moves<boolean> {
  const { epoch, labelledAt } = selectionOf(s.state.intent, backend);
  const found = s.seen.selectors[backend]?.selects ?? 'all';
  // After drift the second may be selected already, under another label.
  const serving = includes(found, pair[1]) ? pair : [pair[0]];
  if (!serving.every((revision) => isDressed(s, revision, pairOf(pair, epoch)))) return false;
  if (labelledAt === undefined) yield record({ type: 'PairLabelled', backend });
  const lag = isService(backend) ? Math.min(settleMs(s), CONTROLLER_LAG_MS) : settleMs(s);
  const until = (labelledAt ?? s.now) + lag;
  if (until <= s.now) return true;
  yield wait(
    'selector-switch',
    activityOf(s, backend, pair[1]),
    'a new pod label is spreading',
    until,
  );
  return false;
}

/** A revision has left a Service once it is seen deregistering and the settle time has passed. */
export function* drainServices(s: Situation): Moves {
  for (const { backend } of membersOf(s)) {
    if (!isSelectorWritten(s, backend)) continue;
    for (const entry of selectionOf(s.state.intent, backend).leaving)
      yield* drainService(s, backend, entry);
  }
}

function* drainService(
  s: Situation,
  backend: Backend,
  { revision, leftAt, isRegistering }: Leaver,
): Moves {
  const activity = `taking ${nameOf(s.state, revision)} out of ${backend}`;
  const drained = record({ type: 'RevisionDrained', backend, revision });
  if (leftAt !== undefined) {
    const until = leftAt + settleMs(s) + (isRegistering ? REGISTRATION_MS : 0);
    const reason = isRegistering
      ? 'a registration of its pods may still be on its way'
      : `requests under way are given ${duration(settleMs(s))}`;
    if (s.now < until) return yield wait('drain', activity, reason, until);
    if (!isRegistering) return yield drained;
  }
  const targets = yield* targetsOf(s, backend);
  if (!targets.known) {
    yield wait('drain', activity, targets.reason);
    return;
  }
  const { groups, evidence } = targets.value;
  const stayer = s.seen.pods.find(
    (pod) => pod.revision === revision && groups.some(({ registered }) => isAmong(registered, pod)),
  );
  if (stayer) yield wait('drain', activity, `${stayer.name} is still a registered target`);
  else if (leftAt !== undefined) yield drained;
  else
    yield record({
      type: 'PodsLeft',
      backend,
      revision,
      evidence: timed(evidence),
    });
}
