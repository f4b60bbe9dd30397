// An overlay is what a revision's pods carry for the time being, beyond their template: role metadata, the
// labels that selectors need, a hook and a probe. Changing it restarts no pod.
import type { PodMetadata } from '../../events/config';
import type { Hash } from '../../events/values';
import { isDrainingPods, pairsOf, revisionsOfPair } from '../../rollout/intent';
import { revisionOf, sizeOf } from '../../rollout/state';
import {
  namedSelectors,
  roleInUse,
  selectsAs,
  servicesFor,
  unnamedSelectors,
  type Selector,
} from '../../safety/reachability';
import { noticeRoleRemoval } from '../../safety/returning-pods';
import { backendsRestingOn } from '../../safety/unnamed-backends';
import { podDefaultsFor } from '../../spec/pod-defaults';
import { fingerprint, same } from '../../support/fingerprint';
import type { PodOverlay } from '../../world/effects';
import type { Moves } from '../../world/moves';
import { isNarrowed, livePods, reservedPods, type View } from '../../world/view';

export function overlayOf(view: View, revision: Hash): PodOverlay {
  const { state, seen } = view;
  const { stable, release, aborted } = state;
  const { settings } = state.config;
  const { stableMetadata, canaryMetadata, antiAffinity, minReadySeconds } = settings;
  const isStable = revision === (stable ?? release?.revision);
  const isCanary = !isStable && revision === (release ?? aborted)?.revision;
  const role = isStable ? stableMetadata : isCanary ? canaryMetadata : undefined;
  const ports = servicesFor(view, revision).flatMap((name) => seen.services[name]?.ports ?? []);
  // An empty ReplicaSet keeps the template as it was written, for whoever goes back to it.
  const hasPods = sizeOf(state, revision) + reservedPods(view, revision) > 0;
  return {
    ...(hasPods && podDefaultsFor(revisionOf(state, revision).template, ports, settings)),
    role: mustKeepRole(view, revision, role) ? roleInUse(view, revision) : role,
    pairs: pairLabelsOf(view, revision),
    serving: state.intent.podDrain || isNarrowed(view) ? state.id.name : undefined,
    isDraining: hasPods && (isDrainingPods(state.intent) || isNarrowed(view)),
    minReadySeconds,
    ...(isCanary && stable && antiAffinity && { avoid: { revision: stable, how: antiAffinity } }),
  };
}

/** Rule 6: a role's labels stay on for as long as a selector has nothing else to rest on. */
function mustKeepRole(view: View, revision: Hash, next: PodMetadata | undefined): boolean {
  const { stable, release, config } = view.state;
  const applied = roleInUse(view, revision);
  if (!applied?.labels || same(applied.labels, next?.labels)) return false;
  const wouldLose = (selector: Selector): boolean =>
    selectsAs(view, selector, revision, applied) && !selectsAs(view, selector, revision, next);
  // Until a first promotion, one that is not pinned yet may be serving by that role too.
  const rests = ({ selects }: Selector): boolean => selects !== 'all' || stable === undefined;
  if (namedSelectors(view).some((each) => rests(each) && wouldLose(each))) return true;
  const losing = unnamedSelectors(view).filter(wouldLose);
  // One that selects canaries is meant to be empty between releases.
  if (revision === (stable ?? release?.revision))
    return losing.length > 0 && !same(applied.labels, config.settings.canaryMetadata?.labels);
  // Draining pods still have the role, and are brought back if those that took over from them fail.
  const wasStable = same(applied.labels, config.settings.stableMetadata?.labels);
  if (wasStable && losing.length > 0 && reservedPods(view, revision) > 0) return true;
  const resting = backendsRestingOn(view, revision);
  return losing.some(({ backend }) => resting.includes(backend));
}

/** A pair's label goes on before a selector asks for it, and stays until none can. */
function pairLabelsOf({ state, seen }: View, revision: Hash): readonly string[] {
  const intended = Object.values(state.intent.selections).flatMap(pairsOf);
  const inUse = Object.values(seen.selectors).flatMap(({ pair }) => pair ?? []);
  return [...new Set([...intended, ...inUse])]
    .filter((pair) => revisionsOfPair(pair).includes(revision))
    .sort();
}

export function roleFingerprint(role: PodMetadata | undefined): string {
  return role ? fingerprint(role) : '';
}

export function overlayFingerprint(overlay: PodOverlay): string {
  const { role, pairs, minReadySeconds, avoid, sleepSeconds, probe, serving, isDraining } = overlay;
  const affinity = avoid
    ? `${avoid.revision}/${avoid.how === 'required' ? avoid.how : avoid.how.weight}`
    : '';
  const additions = [
    sleepSeconds && `sleep=${sleepSeconds}`,
    probe && `probe=${probe.port}`,
    serving && 'serving',
    isDraining && 'draining',
  ].filter(Boolean);
  return [roleFingerprint(role), pairs.join('+'), minReadySeconds, affinity, ...additions].join(
    ';',
  );
}

/** Whether the pods that a revision's ReplicaSet makes from now on are as they should be. */
export function isTemplateOverlaid(view: View, revision: Hash): boolean {
  const replicaSet = view.seen.replicaSets[revision];
  return (
    !replicaSet ||
    replicaSet.replicas <= 0 ||
    replicaSet.overlay === overlayFingerprint(overlayOf(view, revision))
  );
}

/** Whether a revision's pods, present and future, carry a pair's label. */
export function carriesPair(view: View, revision: Hash, pair: string): boolean {
  return (
    isTemplateOverlaid(view, revision) &&
    livePods(view, revision).every((pod) => pod.pairs.includes(pair))
  );
}

export function* overlayPods(view: View): Moves {
  for (const revision of Object.keys(view.state.intent.sizes)) {
    yield* noticeRoleRemoval(view, revision);
    if (sizeOf(view.state, revision) === 0 && livePods(view, revision).length === 0) continue;
    const overlay = overlayOf(view, revision);
    const { template } = revisionOf(view.state, revision);
    // Rule 8: pods bear no epoch, so a role goes first on their ReplicaSet, which refuses a stalled worker's write.
    const replicaSet = view.seen.replicaSets[revision];
    if (replicaSet?.replicas && !same(replicaSet.role?.labels ?? {}, overlay.role?.labels ?? {}))
      continue;
    for (const pod of livePods(view, revision)) {
      if (pod.role === roleFingerprint(overlay.role) && pod.pairs.join() === overlay.pairs.join())
        continue;
      yield { effect: { kind: 'overlayPod', pod: pod.name, template, overlay } };
    }
  }
}
