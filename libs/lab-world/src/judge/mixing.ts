import { laneName } from '../stand-ins/router';
import type { World } from '../stand-ins/world';
import { isTerminating } from '../support/objects';
import type { Entrances } from './entrances';
import { podsOn, versionsOf } from './pods';
import { isWeighted } from './traffic';

/** A weight is meant for one version. A newer one that shares it has not waited for the drain. */
export function mixedLane(world: World, entrances: Entrances): string | undefined {
  const routes = entrances.all().flatMap(({ route }) => (route && isWeighted(route) ? route : []));
  for (const { lane, weight } of routes.flatMap(({ legs }) => legs)) {
    const versions = weight
      ? versionsOf(podsOn(world, lane).filter((pod) => !isTerminating(pod)))
      : [];
    if (versions.length > 1)
      return `${versions.join(' and ')} share the weight of ${laneName(lane)}`;
  }
  return undefined;
}
