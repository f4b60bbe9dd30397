// Whatever names a rollout in the console, in a call, a link or a heading, goes through here.
import { formatRolloutId, inCluster, type RolloutId } from '@sluice/domain';
import { hrefOf, type Params, type Route } from './route';

export type RolloutRef = RolloutId;

/** The section of the console that shows it. */
type Section = 'rollouts' | 'shadow';

/** Some mail and chat programs escape the colon of `eu:shop/web`. */
const ADDRESS = /^\/(\w+)\/(?:([a-z\d][a-z\d-]*)(?::|%3[Aa]))?([a-z\d][\w.-]*)\/([a-z\d][\w.-]*)$/;

/** Of a reply that has more fields, which must not end up in a query. */
export function refOf({ cluster, namespace, name }: RolloutRef): RolloutRef {
  return { ...inCluster(cluster), namespace, name };
}

export function rolloutHref(
  ref: RolloutRef,
  params?: Params,
  section: Section = 'rollouts',
): string {
  return hrefOf(`/${section}/${formatRolloutId(ref)}`, params);
}

export function rolloutIn({ path }: Route, section: Section): RolloutRef | undefined {
  const [, found, cluster, namespace, name] = ADDRESS.exec(path) ?? [];
  return found === section && namespace && name ? refOf({ cluster, namespace, name }) : undefined;
}
