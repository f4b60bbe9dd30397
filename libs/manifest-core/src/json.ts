export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

/** Drops the undefined fields, so that a value equals itself after a trip through JSON. */
export function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

/** Follows keys through nested objects. */
export function valueAt(value: unknown, keys: readonly string[]): unknown {
  return keys.reduce((parent, key) => (isObject(parent) ? parent[key] : undefined), value);
}
