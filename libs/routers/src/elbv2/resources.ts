import type { AlbResources, Lane } from '@sluice/domain';
import type { KubeObject, TargetGroupBinding } from '@sluice/kubernetes';
import { boundFor } from '../bindings';
import { balancersOf, DISCOVERY, listenersOf, rulesOn } from './listeners';
import type { Elbv2Reader } from './reader';
import type { Freshness } from './shared-question';

const RECENT: Freshness = { since: 0, withinMs: 30_000 };

/**
 * The load balancer and the target groups of an Ingress. Another Ingress of its group may have a
 * target group for the same Service, so the pair is taken from the rule that names both lanes.
 */
export async function readResources(
  reader: Elbv2Reader,
  ingress: KubeObject,
  bindings: Readonly<Record<Lane, readonly TargetGroupBinding[]>>,
): Promise<AlbResources | undefined> {
  const arnsOf = (lane: Lane): string[] =>
    boundFor(ingress, bindings[lane]).map(({ spec }) => spec.targetGroupARN);
  const groups = { a: arnsOf('a'), b: arnsOf('b') };
  for (const balancer of await balancersOf(reader, [...groups.a, ...groups.b], DISCOVERY)) {
    for (const listener of await listenersOf(reader, balancer, RECENT)) {
      for (const { forward } of (await rulesOn(reader, listener, RECENT)).value) {
        const on = (lane: Lane): string | undefined =>
          forward.find(({ group }) => groups[lane].includes(group))?.group;
        const [a, b] = [on('a'), on('b')];
        if (a && b) return { balancer, groups: { a, b } };
      }
    }
  }
  return undefined;
}
