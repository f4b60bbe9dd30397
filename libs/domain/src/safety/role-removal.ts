// Rule 1 for pods that lose the stable role and get it back, as in a quick undo. A lagging load balancer
// still shows them healthy behind a Service that selects the role, and only then deregisters them. So the
// log keeps when they lost it, and they prove nothing there until the controller has had time to catch up.
import type { Backend, Hash } from '../events/values';
import { record, type Moves } from '../world/moves';
import { livePods, type View } from '../world/view';
import { REGISTRATION_MS } from './drain';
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

/** Until when a revision's pods may be healthy behind a backend by a registration that is about to end. */
export function mayDeregisterUntil(view: View, backend: Backend, revision: Hash): number {
  const removal = view.state.intent.roleRemovals?.[revision];
  if (!removal?.backends.includes(backend)) return -Infinity;
  const { endedAt = view.now } = removal;
  const hadRole = livePods(view, revision).some((pod) => pod.createdAt <= endedAt);
  return hadRole ? endedAt + REGISTRATION_MS : -Infinity;
}
