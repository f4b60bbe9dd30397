// Rule 1 for pods that leave a Service and come straight back: they lose the stable role before a quick
// undo, or are recalled from a drain. A lagging load balancer still shows them healthy, and only then
// deregisters them. So they prove nothing until its controller has had time to catch up.
import type { Backend, Hash } from '../events/values';
import { anchorOf, REGISTRATION_MS } from '../rollout/intent';
import { record, type Moves } from '../world/moves';
import type { PodFact } from '../world/observation';
import { hasServingPod, livePods, membersOf, selectsOf, type View } from '../world/view';
import { isExposed } from './drain';
import { isBehind, stableSelectors, staysBehind } from './reachability';

/** Comes before any pod is relabelled, so that no crash can leave a removal out of the log. */
export function* noticeRoleRemoval(view: View, revision: Hash): Moves {
  const isLosing = (backend: Backend): boolean =>
    livePods(view, revision).some(
      (pod) => isBehind(view, backend, pod) && !staysBehind(view, backend, pod),
    );
  const backends = stableSelectors(view, revision)
    .map(({ backend }) => backend)
    .filter((backend) => view.seen.balanced.includes(backend) && isLosing(backend));
  const removal = view.state.intent.roleRemovals?.[revision];
  const underWay = removal && removal.endedAt === undefined ? removal.backends : [];
  if (backends.some((backend) => !underWay.includes(backend)))
    yield record({ type: 'RoleRemovalStarted', revision, backends });
  if (backends.length === 0 && underWay.length > 0)
    yield record({ type: 'RoleRemovalEnded', revision });
}

/** Until when a pod may be healthy behind a backend by a registration that is about to end. */
export function mayDeregisterUntil(view: View, backend: Backend, pod: PodFact): number | undefined {
  const { roleRemovals, recalledAt } = view.state.intent;
  const { backends = [], endedAt = view.now } = roleRemovals?.[pod.revision] ?? {};
  const lostRoleAt = backends.includes(backend) && pod.createdAt <= endedAt ? endedAt : -Infinity;
  const until = Math.max(lostRoleAt, recalledAt?.[pod.name] ?? -Infinity) + REGISTRATION_MS;
  const isInDoubt = view.now < until && view.seen.balanced.includes(backend);
  return isInDoubt && !isFailingRequests(view) ? until : undefined;
}

/** Rule 7: pods that may be deregistered for a moment beat a lane or a Service that has none. */
function isFailingRequests(view: View): boolean {
  return membersOf(view).some((member) => {
    const revision = anchorOf(selectsOf(view, member));
    return revision !== undefined && isExposed(view, member) && !hasServingPod(view, revision);
  });
}
