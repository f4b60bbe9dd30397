// With no router, requests go wherever there is a pod, so the budgets are all that guards them.
import { amountOf } from '../replicas';
import { sizeOf, type Hash } from '../rollout';
import { nameOf } from '../words';
import { capacityOf } from './capacity';
import type { Situation } from './goal';
import { wait, type Moves } from './moves';
import { unnamedBackendsOf } from './reach';
import { doomedPods, isOrphaned, surgeFor } from './replace-pods';
import { unnamedFloor } from './sizing';
import { failedPods, isSteady, livePods, readyPods, type View } from './view';

interface Budget {
  readonly mostPods: number;
  readonly fewestAvailable: number;
}

function budgetOf({ state }: View): Budget {
  const { replicas } = state;
  const { maxSurge, maxUnavailable } = state.config.settings;
  const surge = amountOf(maxSurge, replicas, 'up');
  const asked = amountOf(maxUnavailable, replicas, 'down') || (surge === 0 ? 1 : 0);
  // The last pod never goes before another has come, whatever the manifest allows.
  const unavailable = Math.max(0, Math.min(asked, replicas - 1));
  return {
    mostPods: replicas + (surge || (unavailable ? 0 : 1)),
    fewestAvailable: replicas - unavailable,
  };
}

export function roomToGrow(s: Situation, revision: Hash): number {
  return Math.max(0, roomFor(s, revision));
}

/** When the replicas fall, so does the surge, and a candidate gives up pods that do not serve yet. */
export function withinSurge(s: Situation, revision: Hash, target: number): number {
  const size = s.state.intent.sizes[revision];
  if (revision !== s.goal.candidate || !size || size.of <= s.state.replicas) return target;
  if (doomedPods(s, revision).length > 0) return target;
  const serving = livePods(s, revision).filter((pod) => pod.containersReady).length;
  return Math.min(target, Math.max(1, serving, size.replicas + roomFor(s, revision)));
}

/** Below 0 if there are more pods than the surge allows. */
function roomFor(s: Situation, revision: Hash): number {
  const { state, goal } = s;
  let used = 0;
  for (const [other, { replicas }] of Object.entries(state.intent.sizes)) {
    // Rule 7: pods that will never be Ready, or stay only for a Service's sake, take no room from others.
    const lastForService =
      replicas === 1 &&
      (unnamedFloor(s, other) > 0 ||
        Object.values(state.intent.selections).some(({ selects }) => selects[0] === other));
    const hopeless = new Set([
      ...failedPods(s, other),
      ...livePods(s, other).filter((pod) => isOrphaned(s, pod)),
    ]);
    const isPassing = other !== goal.candidate && lastForService;
    const spared = other === revision ? 0 : Math.max(hopeless.size, Number(isPassing));
    used += replicas - spared - surgeFor(s, other);
  }
  return budgetOf(s).mostPods - used;
}

/** How far a revision can shrink toward `target` while enough pods that have settled remain. */
export function* smallestSafeSize(s: Situation, revision: Hash, target: number): Moves<number> {
  const size = sizeOf(s.state, revision);
  // Kubernetes removes the failed pods first, and those cost nothing. Any other may serve by then.
  const isRefused = s.seen.replicaSets[revision]?.trouble !== undefined;
  const live = livePods(s, revision).length;
  // Those beyond its size have been given up already, and must not be counted off it again.
  const serving = Math.min(
    size,
    (isRefused ? live : Math.max(size, live)) - failedPods(s, revision).length,
  );
  if (target >= s.state.replicas || serving <= target) return target;
  if (!isSteady(s, revision)) return size;
  const own = yield* availablePods(s, revision);
  const spare = yield* sparePods(s);
  // Which ready pods go is not ours to say, so each one is taken to be one that has settled.
  const next = spare >= own ? target : Math.max(target, serving - Math.max(0, spare));
  if (next >= size) {
    yield wait(
      'scale-down',
      `scaling down ${nameOf(s.state, revision)}`,
      'too few other pods have settled',
    );
  }
  return next;
}

/** The settled pods, of all revisions, beyond those that `maxUnavailable` wants kept. */
export function* sparePods(s: Situation): Moves<number> {
  let spare = -budgetOf(s).fewestAvailable;
  for (const revision of Object.keys(s.state.intent.sizes)) {
    if (sizeOf(s.state, revision) > 0) spare += yield* availablePods(s, revision);
  }
  return spare;
}

/** The size to go back to, if a scale-down is not written yet and the pods that it relied on have failed. */
export function sizeToKeep(s: Situation, revision: Hash): number | undefined {
  const [size, fact] = [s.state.intent.sizes[revision], s.seen.replicaSets[revision]];
  if (!size || !fact || fact.epoch >= size.epoch || size.replicas >= s.state.replicas) return;
  const losesPods = Math.min(fact.replicas, readyPods(s, revision).length) > size.replicas;
  if (!losesPods || livePods(s, revision).length > fact.replicas) return;
  const left = Object.entries(s.state.intent.sizes)
    .map(([each, { replicas }]) => Math.min(replicas, readyPods(s, each).length))
    .reduce((sum, pods) => sum + pods);
  return left < budgetOf(s).fewestAvailable ? fact.replicas : undefined;
}

/** Where pods are proven that no Service selects, since clients may find them some other way. */
const ANY_CLIENT = 'its clients';

export function* availablePods(s: Situation, revision: Hash): Moves<number> {
  let available = isSteady(s, revision) ? readyPods(s, revision).length : 0;
  const pods = available;
  const backends = unnamedBackendsOf(s, revision);
  for (const backend of backends.length > 0 ? backends : [ANY_CLIENT]) {
    const capacity = yield* capacityOf(s, {
      backend,
      revision,
      pods,
      live: false,
      returning: true,
    });
    if (capacity.until !== undefined) yield { wakeAt: capacity.until };
    available = Math.min(available, capacity.pods);
  }
  return available;
}
