import { pairsOf, revisionsOfPair, type Dress } from '../effects';
import { fingerprint } from '../fingerprint';
import { revisionOf, sizeOf, type Hash } from '../rollout';
import type { PodMetadata } from '../spec';
import type { Moves } from './moves';
import { livePods, type View } from './view';

export function dressOf(view: View, revision: Hash): Dress {
  const { stable, release, aborted, config } = view.state;
  const { stableMetadata, canaryMetadata, antiAffinity, minReadySeconds } = config.settings;
  const isStable = revision === (stable ?? release?.revision);
  const isCanary = !isStable && revision === (release ?? aborted)?.revision;
  return {
    role: isStable ? stableMetadata : isCanary ? canaryMetadata : undefined,
    pairs: pairsWornBy(view, revision),
    minReadySeconds,
    ...(isCanary && stable && antiAffinity && { avoid: { revision: stable, how: antiAffinity } }),
  };
}

/** A pair's label goes on before a selector asks for it, and stays until none can. */
function pairsWornBy({ state, seen }: View, revision: Hash): readonly string[] {
  const intended = Object.values(state.intent.selections).flatMap(pairsOf);
  const inUse = Object.values(seen.selectors).flatMap(({ pair }) => pair ?? []);
  return [...new Set([...intended, ...inUse])]
    .filter((pair) => revisionsOfPair(pair).includes(revision))
    .sort();
}

export function roleFingerprint(role: PodMetadata | undefined): string {
  return role ? fingerprint(role) : '';
}

export function dressFingerprint({ role, pairs, minReadySeconds, avoid }: Dress): string {
  const affinity = avoid
    ? `${avoid.revision}/${avoid.how === 'required' ? avoid.how : avoid.how.weight}`
    : '';
  return [roleFingerprint(role), pairs.join('+'), minReadySeconds, affinity].join(';');
}

/** Whether a revision's pods, present and future, carry a pair's label. */
export function isDressed(view: View, revision: Hash, pair: string): boolean {
  const replicaSet = view.seen.replicaSets[revision];
  const future =
    !replicaSet ||
    replicaSet.replicas === 0 ||
    replicaSet.dress === dressFingerprint(dressOf(view, revision));
  return future && livePods(view, revision).every((pod) => pod.pairs.includes(pair));
}

export function* dressPods(view: View): Moves {
  for (const revision of Object.keys(view.state.intent.sizes)) {
    if (sizeOf(view.state, revision) === 0 && livePods(view, revision).length === 0) continue;
    const dress = dressOf(view, revision);
    const { template } = revisionOf(view.state, revision);
    for (const pod of livePods(view, revision)) {
      if (pod.role === roleFingerprint(dress.role) && pod.pairs.join() === dress.pairs.join())
        continue;
      yield { effect: { kind: 'dressPod', pod: pod.name, template, dress } };
    }
  }
}
