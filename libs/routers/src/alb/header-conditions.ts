import type { HeaderRoute } from '@sluice/domain';
import type { IngressPath } from '@sluice/kubernetes';
import { whyTooManyFor, whyTooManyValues } from '../elbv2/limits';
import type { Place } from '../ingress';

/** It keeps the weighted path's own conditions, or it would let in requests that they keep out. */
export function conditionsFor(route: HeaderRoute, inherited: string | undefined): string {
  const conditions = [...valuesOf(route)].map(([httpHeaderName, values]) =>
    JSON.stringify({ field: 'http-header', httpHeaderConfig: { httpHeaderName, values } }),
  );
  const others = inherited?.trim().slice(1, -1).trim();
  return `[${[...conditions, ...(others ? [others] : [])].join()}]`;
}

/** Why AWS would refuse the route's rule at one of `places`. */
export function whyTooLarge(
  route: HeaderRoute,
  inherited: string | undefined,
  places: readonly Place[],
): string | undefined {
  const own = places.map(({ host, path }) => Number(Boolean(host)) + patternsOf(path));
  return (
    [...valuesOf(route)]
      .map(([header, { length }]) => whyTooManyFor(header, length))
      .find(Boolean) ??
    whyTooManyValues(route.matches.length + countValues(inherited) + Math.max(0, ...own))
  );
}

function valuesOf({ matches }: HeaderRoute): ReadonlyMap<string, readonly string[]> {
  const values = new Map<string, string[]>();
  for (const { header, value } of matches)
    values.set(header, [...(values.get(header) ?? []), value]);
  return values;
}

/** The controller matches the prefix `/shop` as `/shop` and `/shop/*`. */
function patternsOf({ path, pathType }: IngressPath): number {
  if (!path) return 0;
  return pathType === 'Prefix' && path !== '/' ? 2 : 1;
}

function countValues(conditions = '[]'): number {
  let count = 0;
  try {
    JSON.parse(conditions, (key, value: unknown) => {
      if (/values$/i.test(key) && Array.isArray(value)) count += value.length;
      return value;
    });
  } catch {
    // The controller reports that on the Ingress, and Sluice's write is never confirmed.
  }
  return count;
}
