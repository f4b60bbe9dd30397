import { inCluster, type Labels, type RolloutId } from '@sluice/domain';
import type { KubeObject } from './objects';

// The rollout is in the key, because several may share an Ingress or a VirtualService.
const STAMP = /(?:^([^.]+)\.namespace\.|^|\.)epoch\.sluice\/(.+)$/;

function keyOf({ name }: RolloutId, part: string | undefined, what = 'epoch'): string {
  return `${part ? `${part}.` : ''}${what}.sluice/${name}`;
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

/** The `part` for a route in another namespace, which rollouts of one name in several may share. */
export function partOn({ metadata }: KubeObject, { namespace }: RolloutId): string | undefined {
  return (metadata.namespace ?? namespace) === namespace ? undefined : `${namespace}.namespace`;
}

/** The key of something other than its epoch that a rollout notes on a route. */
export function noteKey(what: string, route: KubeObject, id: RolloutId): string {
  return keyOf(id, partOn(route, id), what);
}

/** The rollouts that have written to an object. A stamp does not name its cluster. */
export function stampedBy({ metadata }: KubeObject, cluster?: string): readonly RolloutId[] {
  const found = new Map<string, RolloutId>();
  for (const key of Object.keys(metadata.annotations ?? {})) {
    const [, namespace = metadata.namespace ?? '', name] = STAMP.exec(key) ?? [];
    if (name) found.set(`${namespace}/${name}`, { ...inCluster(cluster), namespace, name });
  }
  return [...found.values()];
}

/** Anyone can edit an annotation, so what is not a number counts as none. */
export function wholeNumber(text: string | undefined): number {
  return text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : 0;
}
