import type { HeaderMatch, HeaderRoute } from '@sluice/domain';
import { whyTooManyValues } from '../elbv2/limits';
import type { AlbRules } from '../route';
import { intersect } from '../string-match';
import type { Match, Rule } from './objects';

/** What the API server fills in is written out, so that a rule reads back exactly as it was written. */
export function matchesOf({ matches }: Rule, kind: string | undefined): Match[] {
  if (matches?.length) return matches;
  return [kind === 'HTTPRoute' ? { path: { type: 'PathPrefix', value: '/' } } : {}];
}

/**
 * A weighted rule's own matches with the headers added, which is what makes them win over it. Every
 * header must match, on any one of its values.
 */
export function headerMatches(matches: Match[], route: HeaderRoute): Match[] {
  const names = new Set(route.matches.map(({ header }) => header.toLowerCase()));
  return [...names].reduce<Match[]>((narrowed, name) => {
    const tests = route.matches.filter(({ header }) => header.toLowerCase() === name).map(testOf);
    return narrowed.flatMap(({ headers = [], ...match }) =>
      // A match has room for one test of a header, and the user's own must not be loosened.
      headers.some((each) => each.name.toLowerCase() === name)
        ? []
        : tests.map((test) => ({ ...match, headers: [...headers, test] })),
    );
  }, matches);
}

/** A header that both test, unless it is plain that no request can pass both. */
export function sharedHeader({ headers = [] }: Match, route: HeaderRoute): string | undefined {
  return headers.find(({ name, type = 'Exact', value }) =>
    route.matches.some(
      ({ header, ...test }) =>
        header.toLowerCase() === name.toLowerCase() &&
        intersect({ type: type === 'Exact' ? 'exact' : 'regex', value }, test) !== 'none',
    ),
  )?.name;
}

/** An ALB has one rule for each match, with all of the route's hostnames in it. */
export function albTests(
  weighted: Match[],
  route: HeaderRoute,
  hostnames: readonly string[] = [],
): ReturnType<AlbRules['testsFor']> {
  const matches = headerMatches(weighted, route);
  const counts = matches.map(({ path, headers = [], queryParams = [], method }) => {
    const isPrefix = (path?.type ?? 'PathPrefix') === 'PathPrefix' && (path?.value ?? '/') !== '/';
    return headers.length + queryParams.length + Number(Boolean(method)) + (isPrefix ? 2 : 1);
  });
  const refusal = whyTooManyValues(Math.max(0, ...counts) + hostnames.length);
  if (refusal) return { refusal };
  return matches.length > 0 ? route.matches.map(testOf) : [];
}

export function testOf({ header: name, type, value }: HeaderMatch): {
  name: string;
  type: string;
  value: string;
} {
  if (type === 'exact') return { name, type: 'Exact', value };
  const pattern = type === 'regex' ? value : `^${value.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}.*`;
  return { name, type: 'RegularExpression', value: pattern };
}
