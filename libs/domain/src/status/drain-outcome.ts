// What has become of the traffic that a command has taken off a revision.

import type { Hash } from '../events/values';
import { experimentInForce, includes, splitsInForce } from '../rollout/intent';
import { type Rollout, sizeOf, wiringOf } from '../rollout/state';
import { isLane, layoutOf } from '../spec/layout';
import { reaches } from '../spec/split';
import type { Report } from './status';

/** `cancelled`: a revision was wanted again before its traffic had left. The last two are final. */
export type DrainOutcome = 'draining' | 'drained' | 'cancelled';

/** Rule 2, from the log alone. A preview does not count, since an aborted canary may be meant to stay there. */
export function mayGetRequests(state: Rollout, revision: Hash): boolean {
  const { traffic, selections, home, podDrain } = state.intent;
  const wiring = wiringOf(state);
  const copies = state.experiment?.groups.filter(({ source }) => source === revision) ?? [];
  if (copies.some(({ service = '' }) => experimentInForce(traffic)?.weights[service])) return true;
  const hasPods = [revision, ...copies.map(({ hash }) => hash)].some(
    (hash) =>
      sizeOf(state, hash) > 0 ||
      Object.values(podDrain?.pods ?? {}).some(
        (pod) => pod.revision === hash && pod.stage.name !== 'drained',
      ),
  );
  if (wiring.kind === 'basic' || !state.intent.wiring) return hasPods;
  return layoutOf(wiring).members.some(({ backend, place }) => {
    const { selects, leaving = [] } = selections[backend] ?? {};
    const isLive = isLane(place)
      ? place === home || (!!traffic && splitsInForce(traffic).some((each) => reaches(each, place)))
      : place === 'active';
    const isSelected = selects === 'all' ? hasPods : !!selects && includes(selects, revision);
    return isLive && (isSelected || leaving.some((entry) => entry.revision === revision));
  });
}

/** Those that may still get requests, and are no longer meant to. */
export function drainingRevisions(state: Rollout): readonly Hash[] {
  return Object.keys(state.revisions).filter(
    (hash) => !isWanted(state, hash) && mayGetRequests(state, hash),
  );
}

function isWanted({ stable, release }: Rollout, revision: Hash): boolean {
  return revision === stable || revision === release?.revision;
}

export function drainOutcomeOf(revisions: readonly Hash[], state: Rollout): DrainOutcome {
  const left = revisions.filter((hash) => mayGetRequests(state, hash));
  if (left.length === 0) return 'drained';
  const isOver = state.standing === 'removed' || left.some((hash) => isWanted(state, hash));
  return isOver ? 'cancelled' : 'draining';
}

/**
 * With no router the log's last word is the decision to remove the pods. Their requests have stopped
 * only once a worker has seen them go, and the settle time has passed since that decision.
 */
export function arePodsLingering(
  revisions: readonly Hash[],
  state: Rollout,
  report: Report | undefined,
  sinceMs: number,
): boolean {
  if (wiringOf(state).kind !== 'basic' || revisions.length === 0) return false;
  // An older report may be from before the pods were made, and their removal may not be written yet.
  if (!report || report.isStale || report.version < state.epochVersion) return true;
  const isThere = (hash: Hash): boolean => !isWanted(state, hash) && !!report.pods[hash]?.current;
  return sinceMs < state.config.settings.settleMs || revisions.some(isThere);
}
