import type { HeaderMatch, HeaderRoute } from '@sluice/domain';
import type { Match, Rule } from './objects';

// Written out, so that a rule reads back from the API server exactly as it was written.
const EVERY_PATH: Match = { path: { type: 'PathPrefix', value: '/' } };

/**
 * A weighted rule's own matches with the headers added, which is what makes them win over it. Every
 * header must match, on any one of its values.
 */
export function headerMatches({ matches }: Rule, route: HeaderRoute): Match[] {
  const names = new Set(route.matches.map(({ header }) => header.toLowerCase()));
  return [...names].reduce<Match[]>(
    (narrowed, name) => {
      const tests = route.matches.filter(({ header }) => header.toLowerCase() === name).map(testOf);
      return narrowed.flatMap(({ headers = [], ...match }) =>
        // A match has room for one test of a header, and the user's own must not be loosened.
        headers.some((each) => each.name.toLowerCase() === name)
          ? []
          : tests.map((test) => ({ ...match, headers: [...headers, test] })),
      );
    },
    matches?.length ? matches : [EVERY_PATH],
  );
}

function testOf({ header: name, type, value }: HeaderMatch): {
  name: string;
  type: string;
  value: string;
} {
  if (type === 'exact') return { name, type: 'Exact', value };
  const pattern = type === 'regex' ? value : `^${value.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}.*`;
  return { name, type: 'RegularExpression', value: pattern };
}
