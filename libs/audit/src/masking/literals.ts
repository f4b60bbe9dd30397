// Where a manifest has values that may be secrets. They are found by their shape and not by the type
// of an event, so an event that comes to carry a pod template or an analysis is covered as well.

export const MASK = '*****';

/** A digest is computed from literals, so a guess at one could be checked against it. */
export type Source = 'pod' | 'analysis' | 'digest';

type Replace = (literal: unknown, source: Source) => unknown;
type Fields = Readonly<Record<string, unknown>>;

/** A copy of `value` with the literals of its pod templates and analyses masked. */
export function withoutLiterals<Value>(value: Value): Value {
  return replaced(value, () => MASK, false) as Value;
}

export function literalsIn(value: unknown): Record<Source, string[]> {
  const found: Record<Source, string[]> = { pod: [], analysis: [], digest: [] };
  replaced(value, (literal, source) => found[source].push(String(literal)), false);
  return found;
}

function replaced(value: unknown, replace: Replace, isInPod: boolean): unknown {
  if (isList(value)) return value.map((item) => replaced(item, replace, isInPod));
  if (!isFields(value)) return value;
  const inPod = isInPod || (isList(value.containers) && value.containers.some(isFields));
  return mapValues(value, (field, key) => {
    if (inPod && isList(field) && (key === 'command' || key === 'args'))
      return field.map((word) => replace(word, 'pod'));
    if (isList(field) && (inPod ? key === 'env' || key === 'httpHeaders' : key === 'args'))
      return field.map((item) => withValue(item, replace, inPod ? 'pod' : 'analysis'));
    if (key === 'args' && isFields(field) && 'run' in value)
      return mapValues(field, (resolved) => replace(resolved, 'analysis'));
    return isDigest(key, field) ? replace(field, 'digest') : replaced(field, replace, inPod);
  });
}

/** A revision's hash is shorter than an event's. It is in the names of its pods, so it has to stay. */
function isDigest(key: string, field: unknown): boolean {
  if (typeof field !== 'string') return false;
  return /(^d|[a-z]D)igest$/.test(key) || (key === 'hash' && /^[0-9a-f]{64}$/.test(field));
}

function withValue(item: unknown, replace: Replace, source: Source): unknown {
  return isFields(item) && 'value' in item ? { ...item, value: replace(item.value, source) } : item;
}

function mapValues(fields: Fields, map: (field: unknown, key: string) => unknown): Fields {
  return Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, map(field, key)]));
}

const isList = (value: unknown): value is readonly unknown[] => Array.isArray(value);

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !isList(value);
