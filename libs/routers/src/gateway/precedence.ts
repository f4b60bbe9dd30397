// A Gateway gives a request to the most specific match among all the routes of its host, and not to the
// first. So a narrower copy of a weighted rule can take requests that another rule had.
import type { StringMatch } from '@sluice/domain';
import type { KubeClient } from '@sluice/kubernetes';
import { covers, intersect, pathTest } from '../string-match';
import { matchesOf } from './header-matches';
import type { RouteKind } from './manifest';
import { gatewayRoute, type Match, type ParentRef, type RouteObject } from './objects';

/** A match of some other rule. */
export interface Rival {
  readonly route: RouteObject;
  readonly match: Match;
  /** It is earlier in the same route, or in an older one. */
  readonly winsTies: boolean;
  /** The copy is put after it, even if the weighted rule is before it. */
  readonly winsTiesWithCopy?: boolean;
}

/** A PathPrefix ends at a slash. */
export function bySegment(path: string, prefix: string): boolean {
  return `${path}/`.startsWith(prefix.endsWith('/') ? prefix : `${prefix}/`);
}

/** A gRPC call's path is its service and method. */
export function pathOf({ path, method }: Match): StringMatch | undefined {
  if (typeof method === 'object') {
    const value = `/${[method.service ?? '[^/]+', method.method ?? []].flat().join('/')}`;
    if (method.type === 'RegularExpression' || !method.service) return { type: 'regex', value };
    return { type: method.method ? 'exact' : 'prefix', value };
  }
  const { type = 'PathPrefix', value = '/' } = path ?? {};
  return pathTest({
    type: type === 'PathPrefix' ? 'prefix' : type === 'Exact' ? 'exact' : 'regex',
    value,
  });
}

/** Whether the requests of `narrowed` are all the rival's, and none is of `own`, the match that it narrows. */
export function isHiddenBy(rival: Rival, own: Match, narrowed: Match): boolean {
  const [, , ...conditions] = rankOf(rival.match);
  const isPlain = !conditions.some(Boolean) && !hasRegex(rival.match, own);
  return isPlain && beats(rival, own) && covers(pathOf(rival.match), pathOf(narrowed), bySegment);
}

/** Whether `narrowed` may win a request that the rival wins from `own`. */
export function takesFrom(rival: Rival, own: Match, narrowed: Match): boolean {
  const verbs = new Set(
    [rival.match, narrowed].flatMap(({ method }) => (typeof method === 'string' ? method : [])),
  );
  if (verbs.size > 1 || intersect(pathOf(rival.match), pathOf(narrowed), bySegment) === 'none')
    return false;
  if (wantDifferentHeaders(rival.match, narrowed)) return false;
  // Where a regular expression ranks is left to each implementation.
  if (hasRegex(rival.match, own)) return true;
  const winsTies = rival.winsTies || !!rival.winsTiesWithCopy;
  return beats(rival, own) && (hasRegex(narrowed) || !beats({ ...rival, winsTies }, narrowed));
}

function wantDifferentHeaders(
  { headers: these = [] }: Match,
  { headers: those = [] }: Match,
): boolean {
  return these.some((one) =>
    those.some(
      (other) =>
        one.name.toLowerCase() === other.name.toLowerCase() &&
        [one, other].every(({ type = 'Exact' }) => type === 'Exact') &&
        one.value !== other.value,
    ),
  );
}

/** The matches of the other routes, in any namespace, that may have the same listener and host. */
export async function findRivals(
  kube: KubeClient,
  kind: RouteKind,
  own: RouteObject,
): Promise<Rival[]> {
  const ageOf = ({ metadata }: RouteObject): string =>
    `${metadata.creationTimestamp} ${metadata.namespace}/${metadata.name}`;
  return (await kube.list(kind, undefined)).flatMap((object) => {
    const { data } = gatewayRoute.safeParse(object);
    const route = data && { ...object, ...data };
    if (!route || route.metadata.uid === own.metadata.uid || !sharesHost(route, own)) return [];
    const winsTies = ageOf(route) < ageOf(own);
    return route.spec.rules.flatMap((rule) =>
      matchesOf(rule, kind).map((match) => ({ route, match, winsTies })),
    );
  });
}

function sharesHost(left: RouteObject, right: RouteObject): boolean {
  const keyOf = (
    { metadata }: RouteObject,
    { kind = 'Gateway', namespace = metadata.namespace, name }: ParentRef,
  ): string => [kind, namespace, name].join();
  const sharesListener = left.spec.parentRefs.some((one) =>
    right.spec.parentRefs.some(
      (other) =>
        keyOf(left, one) === keyOf(right, other) &&
        (!one.sectionName || !other.sectionName || one.sectionName === other.sectionName),
    ),
  );
  const [{ hostnames: these = [] }, { hostnames: those = [] }] = [left.spec, right.spec];
  return (
    sharesListener &&
    (these.length === 0 || those.length === 0 || these.some((host) => those.includes(host)))
  );
}

function hasRegex(...matches: Match[]): boolean {
  return matches.some((match) => pathOf(match)?.type === 'regex');
}

function rankOf(match: Match): number[] {
  const { method, headers = [], queryParams = [] } = match;
  const { type, value = '/' } = pathOf(match) ?? {};
  return [
    Number(type === 'exact'),
    value.length,
    Number(typeof method === 'string'),
    headers.length,
    queryParams.length,
  ];
}

function beats({ match, winsTies }: Rival, other: Match): boolean {
  const theirs = rankOf(other);
  const lead = rankOf(match)
    .map((each, index) => each - (theirs[index] ?? 0))
    .find(Boolean);
  return lead === undefined ? winsTies : lead > 0;
}
