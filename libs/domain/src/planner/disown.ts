// An object has lost its label, or is gone. Another controller may have it by now, so nothing is
// brought to rest. Sluice only takes off what that controller would not understand.
import type { Backend, Hash, Selects } from '../events/values';
import { settledPods } from '../safety/capacity';
import { isDrained } from '../safety/drain';
import { clusterEpoch } from '../safety/fencing';
import { isService } from '../spec/layout';
import { LANES } from '../spec/split';
import { widenServices } from '../steps/pods/drain-pods';
import { record, type Moves } from '../world/moves';
import { hasServingPod, isNarrowed, membersOf, readyPods, type View } from '../world/view';

export function* disown(view: View, why: string): Moves {
  const { state, seen } = view;
  const disowned = record({ type: 'ObjectDisowned', why });
  // Another Sluice has written since, so these marks are its own.
  if (clusterEpoch(view) > state.intent.epoch) return yield disowned;

  // Argo changes only the hash in a selector. Any other label of Sluice's would leave its pods out.
  const paired = Object.entries(seen.selectors).filter(([, { pair }]) => pair !== undefined);
  for (const [backend, { selects, epoch }] of paired) {
    if (selects === 'all') continue;
    const serving = revisionToLeave(view, backend, selects);
    const kind = isService(backend) ? 'writeService' : 'writeSubset';
    yield { effect: { kind, backend, selects: [serving], epoch, roleKeys: [] } };
  }
  yield* widenServices(view);
  if (paired.length > 0 || isNarrowed(view)) return;

  // Argo finds its ReplicaSet by comparing templates, and would start the release over with a new one.
  const overlaid = Object.values(seen.replicaSets).filter(({ hasAdditions }) => hasAdditions);
  for (const { revision } of overlaid)
    yield { effect: { kind: 'removeOverlay', revision: revision.hash } };
  if (overlaid.length > 0) return;
  // No other controller would take it off, and the object could never be deleted.
  yield seen.object?.hasFinalizer
    ? { effect: { kind: 'writeFinalizer', isWanted: false } }
    : disowned;
}

/** The second may not be a target yet. It is chosen if it has more pods and that is no risk, or alone has any. */
function revisionToLeave(
  view: View,
  backend: Backend,
  [from, to = from]: Exclude<Selects, 'all'>,
): Hash {
  const isSafe = settledPods(view, backend, to) > 0 || hasNoAlbTraffic(view, backend);
  const isLarger = isSafe && readyPods(view, to).length > readyPods(view, from).length;
  return isLarger || (hasServingPod(view, to) && !hasServingPod(view, from)) ? to : from;
}

/** Other proxies change from one set of Ready pods to the next in one step, with no health check between. */
function hasNoAlbTraffic(view: View, backend: Backend): boolean {
  const lane = LANES.find((each) => membersOf(view, each).some((one) => one.backend === backend));
  return !!lane && isDrained(view, lane) && (view.seen.onlyWeighted?.includes(backend) ?? false);
}
