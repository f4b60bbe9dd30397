import { isList, isObject } from './json';
import type { Path } from './report';

const PLACEHOLDER = /\{\{([^{}]*)\}\}/g;

export function hasPlaceholder(text: string | number): boolean {
  return String(text).search(PLACEHOLDER) >= 0;
}

/**
 * Replaces each `{{args.name}}` in every string of a value. Any other placeholder has no name. What
 * is put in is never looked at again, and cannot change the value's shape.
 */
export function substitute<Value>(
  value: Value,
  valueOf: (name: string | undefined, path: Path) => string,
  path: Path = [],
): Value {
  if (typeof value === 'string') {
    const replace = (_: string, inner: string): string =>
      valueOf(/^args\.(.+)$/.exec(inner.trim())?.[1], path);
    return value.replace(PLACEHOLDER, replace) as Value;
  }
  if (isList(value))
    return value.map((item, at) => substitute(item, valueOf, [...path, at])) as Value;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, field]) => [
    key,
    substitute(field, valueOf, [...path, key]),
  ]);
  return Object.fromEntries(entries) as Value;
}
