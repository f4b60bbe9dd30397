import {
  filterRecord,
  pairOf,
  revisionsOfPair,
  type Labels,
  type SelectorFact,
  type SelectorWrite,
} from '@sluice/domain';
import { z } from 'zod';

export const ROLLOUT_LABEL = 'sluice/rollout';
export const HASH_LABEL = 'rollouts-pod-template-hash';
/** The same hash, on the pods of a rollout with no object, where Argo would unpin the other. */
export const OWN_HASH_LABEL = 'sluice/hash';
const PAIR_PREFIX = 'pair.sluice/';
const SERVING_PREFIX = 'serving.sluice/';
/** The role labels that a selector had before it was pinned. */
const ROLE_SELECTOR = 'sluice/role-selector';

const roleNoteOf = (part: string | undefined): string =>
  part ? `${part}.${ROLE_SELECTOR}` : ROLE_SELECTOR;

export function pairLabels(pairs: readonly string[]): Labels {
  return Object.fromEntries(pairs.map((pair) => [PAIR_PREFIX + pair, 'true']));
}

export function pairsIn(labels: Labels = {}): string[] {
  return Object.keys(labels)
    .filter((key) => key.startsWith(PAIR_PREFIX))
    .map((key) => key.slice(PAIR_PREFIX.length))
    .sort();
}

/** The label by which a Service selects only the pods that a rollout is not draining. */
export function servingLabel(rollout: string): string {
  return SERVING_PREFIX + rollout;
}

const isPin = (key: string): boolean =>
  key === HASH_LABEL || key === OWN_HASH_LABEL || key.startsWith(PAIR_PREFIX);

/** The labels that are the user's. */
export function unpinned(labels: Labels = {}): Labels {
  return filterRecord(labels, (key) => !isPin(key) && !key.startsWith(SERVING_PREFIX));
}

/** Reads a Service's selector, or a subset's labels. */
export function readSelector(selector: Labels | undefined, epoch: number): SelectorFact {
  const hash = selector?.[HASH_LABEL] ?? selector?.[OWN_HASH_LABEL];
  const [pair] = pairsIn(selector);
  const labels = unpinned(selector);
  if (hash) return { selects: [hash], pair, labels, epoch };
  return { selects: pair ? revisionsOfPair(pair) : 'all', pair, labels, epoch };
}

export interface Pinned {
  readonly selector: Labels;
  /** For a merge patch on the object that holds it. */
  readonly annotations: Readonly<Record<string, string | null>>;
}

/**
 * The same selector, pinned as `write` says. The pin replaces its role labels, which could not follow
 * a promotion without a gap, and they come back when it is let go. `part` is a subset's name.
 */
export function pinned(
  found: { readonly selector?: Labels | undefined; readonly annotations?: Labels | undefined },
  { selects, epoch, roleKeys }: SelectorWrite,
  part?: string,
): Pinned {
  const note = roleNoteOf(part);
  const own = filterRecord(found.selector ?? {}, (key) => !isPin(key));
  const roles = {
    ...labelsIn(found.annotations?.[note]),
    ...filterRecord(own, (key) => roleKeys.includes(key)),
  };
  if (selects === 'all') {
    const current = filterRecord(roles, (key) => roleKeys.includes(key));
    return { selector: { ...current, ...own }, annotations: { [note]: null } };
  }
  const pin =
    selects.length === 1 ? { [HASH_LABEL]: selects[0] } : pairLabels([pairOf(selects, epoch)]);
  return {
    selector: { ...filterRecord(own, (key) => !roleKeys.includes(key)), ...pin },
    annotations: { [note]: Object.keys(roles).length > 0 ? JSON.stringify(roles) : null },
  };
}

/** The selector that another writer asks for, pinned as the one that it replaces. */
export function keepPins(
  found: { readonly selector?: Labels | undefined; readonly annotations?: Labels | undefined },
  asked: Labels | undefined,
  part?: string,
): Labels {
  const roles = labelsIn(found.annotations?.[roleNoteOf(part)]);
  const own = unpinned(found.selector);
  return {
    ...filterRecord(unpinned(asked), (key) => !(key in roles)),
    ...filterRecord(found.selector ?? {}, (key) => !(key in own)),
  };
}

/** Anyone can edit an annotation, so what is not a set of labels counts as none. */
function labelsIn(text = '{}'): Labels {
  try {
    return z.record(z.string(), z.string()).parse(JSON.parse(text));
  } catch {
    return {};
  }
}
