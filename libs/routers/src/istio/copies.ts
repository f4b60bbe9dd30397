// A header or mirror route is a copy of a weighted route with narrower matches, put just before it. So
// it takes only that route's requests, and sends them on by the same policies.
import {
  same,
  type HeaderRoute,
  type MirrorMatch,
  type MirrorRoute,
  type StringMatch,
} from '@sluice/domain';
import { intersect, pathTest } from '../string-match';
import type { Entry, Match, Rule } from './objects';

type Written = NonNullable<Match['uri']>;

/** Any one of a header route's tests is enough. */
export function headerMatches(rule: Rule, { matches }: HeaderRoute): Match[] | string {
  return mirrorMatches(rule, { matches: matches.map((each) => ({ headers: [each] })) });
}

/** The matches for the requests of `rule` that are to be copied, or why there can be none. */
export function mirrorMatches(rule: Rule, route: Pick<MirrorRoute, 'matches'>): Match[] | string {
  const found: Match[] = [];
  for (const own of rule.match?.length ? rule.match : [{} as Match]) {
    for (const wanted of route.matches) {
      const match = narrowed(own, wanted);
      if (match === 'none') continue;
      if (match === 'unknown')
        return 'one match cannot hold both a regular expression and another test of the same thing';
      if (rule.rewrite?.uri !== undefined && !same(match.uri, own.uri))
        return 'the weighted route rewrites the prefix that it matches, so the mirror route may not narrow the path';
      found.push(match);
    }
  }
  return found;
}

/** A route has `mirror` or `mirrors`, so one of the user's own moves into the list. */
export function withMirror(rule: Rule, destination: Entry['destination'], value: number): Rule {
  const { mirror, mirrorPercent, mirrorPercentage, mirrors = [], ...rest } = rule;
  if (!mirror && mirrors.length === 0)
    return { ...rest, mirror: destination, mirrorPercentage: { value } };
  const own = mirror
    ? [{ destination: mirror, percentage: mirrorPercentage ?? { value: mirrorPercent ?? 100 } }]
    : mirrors;
  return { ...rest, mirrors: [...own, { destination, percentage: { value } }] };
}

export function mirrorsOf({ mirror, mirrors = [] }: Rule): Entry[] {
  return mirror ? [{ destination: mirror }] : mirrors.map(({ destination }) => ({ destination }));
}

function narrowed(own: Match, wanted: MirrorMatch): Match | 'none' | 'unknown' {
  const outcomes = new Set<unknown>();
  const both = (
    written: Written | null | undefined,
    test: StringMatch | undefined,
  ): Written | undefined => {
    const result = intersect(testIn(written), test);
    outcomes.add(result);
    return typeof result === 'object' ? { [result.type]: result.value } : undefined;
  };
  const path = pathTest(wanted.path);
  const match = {
    ...own,
    ...(path && { uri: both(pathTest(testIn(own.uri)) && own.uri, path) }),
    ...(wanted.method && { method: both(own.method, wanted.method) }),
  };
  for (const { header, type, value } of wanted.headers) {
    const key = header.toLowerCase();
    match.headers = {
      ...match.headers,
      [key]: both(match.headers?.[key], { type, value }) ?? null,
    };
  }
  if (outcomes.has('none')) return 'none';
  if (outcomes.has('unknown')) return 'unknown';
  // Istio refuses a match that is empty.
  return Object.keys(match).length > 0 ? match : { uri: { prefix: '/' } };
}

function testIn(written: Written | null | undefined): StringMatch | undefined {
  const type = (['exact', 'prefix', 'regex'] as const).find(
    (each) => written?.[each] !== undefined,
  );
  return type && { type, value: written?.[type] ?? '' };
}
