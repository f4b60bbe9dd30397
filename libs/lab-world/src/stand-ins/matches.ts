import RandExp from 'randexp';
import { entry } from '../support/json';
import type { HeaderTest, PathMatch, TextMatch } from './router';

type MatchKind = 'exact' | 'prefix' | 'regex' | 'wildcard' | 'segments';

const escape = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

function sample(pattern: RegExp): string {
  const generator = new RandExp(pattern);
  generator.max = 1;
  generator.defaultRange.subtract(32, 96);
  generator.defaultRange.subtract(123, 126);
  generator.randInt = (lowest) => lowest;
  const shortest = generator.gen();
  generator.randInt = (_lowest, highest) => highest;
  return shortest || generator.gen();
}

function compile(kind: MatchKind, value: string): TextMatch {
  switch (kind) {
    case 'exact':
      return { pattern: new RegExp(`^${escape(value)}$`), example: value };
    case 'prefix':
      return { pattern: new RegExp(`^${escape(value)}`), example: value };
    case 'segments':
      return { pattern: new RegExp(`^${escape(value.replace(/\/$/, ''))}(/|$)`), example: value };
    case 'wildcard': {
      const source = escape(value).replaceAll('\\*', '.*').replaceAll('\\?', '.');
      const example = value.replaceAll('*', '').replaceAll('?', 'x') || 'x';
      return { pattern: new RegExp(`^${source}$`, 'i'), example };
    }
    case 'regex': {
      const source = value.replace(/^\(\?i\)/, '');
      const pattern = new RegExp(`^(?:${source})$`, source === value ? '' : 'i');
      return { pattern, example: sample(pattern) };
    }
  }
}

const compiled = new Map<string, TextMatch>();

/** `segments` is a path prefix that ends at a slash. Throws on a regular expression that is none. */
export function textMatch(kind: MatchKind, value: string): TextMatch {
  return entry(compiled, `${kind} ${value}`, () => compile(kind, value));
}

export const ANY_PATH: PathMatch = textMatch('prefix', '/');

export function headerTest(name: string, kind: MatchKind, value: string): HeaderTest {
  return {
    name: name.toLowerCase(),
    regex: kind === 'regex' ? value : undefined,
    ...textMatch(kind, value),
  };
}

/**
 * A condition that the lab's requests cannot meet, such as a query or a source address. It becomes
 * a header, so that plain requests pass the route by and the judge still tries it.
 */
export function otherCondition(name: string): HeaderTest {
  return headerTest(`x-matches-${name}`, 'exact', 'yes');
}
