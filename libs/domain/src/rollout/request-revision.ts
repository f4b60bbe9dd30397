import type { PodTemplate, Settings } from '../events/config';
import type { RolloutEvent } from '../events/events';
import type { Hash } from '../events/values';
import { sameTemplate } from '../spec/same-template';
import { fingerprint } from '../support/fingerprint';
import type { Context } from './decision';
import { freezeInForce } from './freeze';
import { hasStartGates } from './gates-ahead';
import type { Rollout } from './state';

/** A template is matched before it is hashed, so that a stored identity outlives the hash function. */
export function hashOf(state: Rollout, template: PodTemplate): Hash {
  const known = Object.values(state.revisions).find((other) =>
    sameTemplate(other.template, template),
  );
  return known?.hash ?? fingerprint(template);
}

/**
 * The events by which a template becomes the one that is wanted, or `rejected` if the policy
 * forbids it. The revision is recorded at once; the planner starts it when its lane has drained.
 */
export function requestRevision(
  state: Rollout,
  template: PodTemplate,
  policy: Settings['onNewRevision'],
): readonly RolloutEvent[] | 'rejected' {
  const hash = hashOf(state, template);
  if (hash === state.requested) return [];
  const { release, waiting, stable } = state;
  const number = state.lastNumber + 1;
  const events: RolloutEvent[] = [];
  if (waiting) events.push({ type: 'RevisionDropped', revision: waiting.revision });
  if (release && release.revision !== hash) {
    // Going back is never held up, and a first release has nothing behind it to protect.
    const yields = policy === 'supersede' || hash === stable || stable === undefined;
    if (yields) events.push({ type: 'ReleaseSuperseded', revision: release.revision });
    else if (policy === 'reject') return 'rejected';
  }
  return [...events, { type: 'RevisionRequested', revision: { hash, number, template } }];
}

/** A revision that a gate may hold must not cost the running one its release. The planner supersedes that later. */
export function policyNow(state: Rollout, context: Omit<Context, 'id'>): Settings['onNewRevision'] {
  const { namespaceFreeze, gates, now, isSynced } = context;
  const policy = state.config.settings.onNewRevision;
  if (policy === 'reject') return isSynced ? 'queue' : policy;
  const isGated =
    freezeInForce([state.freeze, namespaceFreeze], now) || hasStartGates(state, gates);
  return isGated ? 'queue' : policy;
}

export function retry({ aborted }: Rollout): readonly RolloutEvent[] {
  return aborted ? [{ type: 'RetryRequested', revision: aborted.revision }] : [];
}
