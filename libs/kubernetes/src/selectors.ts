import { filterRecord, pairOf, revisionsOfPair } from '@sluice/domain';
import type { Labels, SelectorFact, Selects } from '@sluice/domain';

export const ROLLOUT_LABEL = 'sluice/rollout';
export const HASH_LABEL = 'rollouts-pod-template-hash';
/** The same hash, on the pods of a rollout with no object, where Argo would unpin the other. */
export const OWN_HASH_LABEL = 'sluice/hash';
const PAIR_PREFIX = 'pair.sluice/';

export function pairLabels(pairs: readonly string[]): Labels {
  return Object.fromEntries(pairs.map((pair) => [PAIR_PREFIX + pair, 'true']));
}

export function pairsIn(labels: Labels = {}): string[] {
  return Object.keys(labels)
    .filter((key) => key.startsWith(PAIR_PREFIX))
    .map((key) => key.slice(PAIR_PREFIX.length))
    .sort();
}

/** The labels that are the user's. */
export function unpinned(labels: Labels = {}): Labels {
  return filterRecord(
    labels,
    (key) => key !== HASH_LABEL && key !== OWN_HASH_LABEL && !key.startsWith(PAIR_PREFIX),
  );
}

/** Reads a Service's selector, or a subset's labels. */
export function readSelector(labels: Labels | undefined, epoch: number): SelectorFact {
  const hash = labels?.[HASH_LABEL] ?? labels?.[OWN_HASH_LABEL];
  const [pair] = pairsIn(labels);
  if (hash) return { selects: [hash], pair, epoch };
  return pair ? { selects: revisionsOfPair(pair), pair, epoch } : { selects: 'all', epoch };
}

/** The same selector, pinned to `selects`. */
export function pinned(labels: Labels | undefined, selects: Selects, epoch: number): Labels {
  if (selects === 'all') return unpinned(labels);
  const pin =
    selects.length === 1 ? { [HASH_LABEL]: selects[0] } : pairLabels([pairOf(selects, epoch)]);
  return { ...unpinned(labels), ...pin };
}

/** The first label of a selector that a pod with `labels` lacks. */
export function unmatchedLabel(selector: Labels, labels: Labels): string | undefined {
  const entry = Object.entries(selector).find(([key, value]) => labels[key] !== value);
  return entry?.join('=');
}
