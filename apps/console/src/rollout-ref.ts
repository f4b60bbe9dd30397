// Whatever names a rollout in the console, in a call, a link or a heading, goes through here.
import type { RolloutId } from '@sluice/domain';
import { hrefOf, type Params, type Route } from './route';

export type RolloutRef = RolloutId;

/** The section of the console that shows it. */
type Section = 'rollouts' | 'shadow';

/** Of a reply that has more fields, which must not end up in a query. */
export function refOf({ namespace, name }: RolloutRef): RolloutRef {
  return { namespace, name };
}

export function fullNameOf({ namespace, name }: RolloutRef): string {
  return `${namespace}/${name}`;
}

export function rolloutHref(
  ref: RolloutRef,
  params?: Params,
  section: Section = 'rollouts',
): string {
  return hrefOf(`/${section}/${ref.namespace}/${ref.name}`, params);
}

export function rolloutIn({ path }: Route, section: Section): RolloutRef | undefined {
  const [, found, namespace, name] =
    /^\/(\w+)\/([a-z\d][\w.-]*)\/([a-z\d][\w.-]*)$/.exec(path) ?? [];
  return found === section && namespace && name ? { namespace, name } : undefined;
}
