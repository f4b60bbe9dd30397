import type { Labels, RolloutId } from '@sluice/domain';
import type { KubeObject } from './objects';

// The rollout is in the key, because several may share an Ingress or a VirtualService.
const STAMP = /(?:^|\.)epoch\.sluice\/(.+)$/;

function keyOf({ name }: RolloutId, part: string | undefined): string {
  return `${part ? `${part}.` : ''}epoch.sluice/${name}`;
}

/**
 * Rule 8: the annotation that every write carries. It changes the object even when nothing else
 * does, so that a write which was planned before it conflicts. `part` is for an object, such as a
 * DestinationRule, that holds several things with epochs of their own.
 */
export function stamp(id: RolloutId, epoch: number, part?: string): Labels {
  return { [keyOf(id, part)]: String(epoch) };
}

/** 0 if the object has no stamp. */
export function epochOf(object: KubeObject, id: RolloutId, part?: string): number {
  return wholeNumber(object.metadata.annotations?.[keyOf(id, part)]);
}

/** The names of the rollouts that have written to an object. */
export function stampedBy({ metadata }: KubeObject): readonly string[] {
  return Object.keys(metadata.annotations ?? {}).flatMap((key) => STAMP.exec(key)?.[1] ?? []);
}

/** Anyone can edit an annotation, so what is not a number counts as none. */
export function wholeNumber(text: string | undefined): number {
  return text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : 0;
}
