import type { Upstream } from '../events/declared-gate';
import type { Gate } from '../events/gates';
import type { RolloutId } from '../events/values';
import type { Opening } from '../gates/verdict';
import { duration } from '../support/words';
import { rollbackTargets } from './history';
import { hasImage, imagesFor } from './images';
import { formatRolloutId, inCluster } from './rollout-id';
import { revisionOf, type Revision, type Rollout } from './state';

/** By id. One that is missing does not exist, or cannot be read. */
export type Upstreams = ReadonlyMap<string, Rollout>;

export function upstreamOf({ cluster, namespace, name }: Upstream, own?: RolloutId): RolloutId {
  return {
    ...inCluster(cluster),
    namespace: namespace ?? own?.namespace ?? '',
    name: name ?? own?.name ?? '',
  };
}

export function upstreamsOf(gates: readonly Gate[], own?: RolloutId): readonly RolloutId[] {
  return gates.flatMap((gate) =>
    gate.kind === 'dependency' ? upstreamOf(gate.upstream, own) : [],
  );
}

/**
 * Whether `id` has promoted `wanted.new`, and has soaked. An image from a repository that it does
 * not run, such as a sidecar's, is nothing that it could vouch for.
 */
export function dependencyOpening(
  { soakMs }: Extract<Gate, { kind: 'dependency' }>,
  id: RolloutId,
  upstreams: Upstreams,
  wanted: { readonly all?: readonly string[]; readonly new: readonly string[] },
  now: number,
): Opening {
  const name = formatRolloutId(id);
  const upstream = upstreams.get(name);
  if (wanted.new.length === 0) return { isOpen: true, reason: 'no image is new' };
  if (!upstream?.stable || upstream.standing === 'removed')
    return { isOpen: false, reason: `there is no rollout ${name} with a stable revision` };
  // A gate that names the wrong rollout must not stand open for ever.
  if (wanted.all && imagesFor(upstream, upstream.requested, wanted.all).length === 0)
    return { isOpen: false, reason: `${name} runs no image from the same repository` };
  const images = imagesFor(upstream, upstream.requested, wanted.new);
  if (images.length === 0) return { isOpen: true, reason: `${name} runs none of the new images` };

  const stable = revisionOf(upstream, upstream.stable);
  const soakedAt = ({ promotedAt = 0 }: Revision): number => promotedAt + soakMs;
  // It may have moved on since. If it is going back instead, the image has not proved itself.
  const { firstNumber: goingTo } = upstream.revisions[upstream.requested ?? ''] ?? stable;
  const promoted = [stable, ...rollbackTargets(upstream)].filter(
    (each) =>
      each.firstNumber <= goingTo && images.every((image) => hasImage(upstream, each.hash, image)),
  );
  const what = images.join(' and ');
  if (promoted.some((each) => soakedAt(each) <= (each.retired?.at ?? now)))
    return { isOpen: true, reason: `${name} has promoted ${what}${soakMs ? ', and soaked' : ''}` };
  if (promoted.includes(stable)) {
    const reason = `${name} has promoted ${what}, and soaks for ${duration(soakMs)}`;
    return { isOpen: false, reason, opensAt: soakedAt(stable) };
  }
  const reason =
    promoted.length > 0
      ? `${name} has left ${what} before it had soaked for ${duration(soakMs)}`
      : `it opens once ${name} has promoted ${what}`;
  return { isOpen: false, reason };
}
