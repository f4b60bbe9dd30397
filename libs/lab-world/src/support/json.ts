export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Equal as JSON, where an undefined field is an absent one. Patterns are equal by their text. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((x, i) => sameJson(x, b[i]));
  }
  if (a instanceof RegExp) return String(a) === String(b);
  if (!isObject(a) || !isObject(b)) return false;
  for (const key in a) if (!sameJson(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && a[key] === undefined) return false;
  return true;
}

/** RFC 7386. What the patch leaves as it was is shared, so no change returns `target` itself. */
export function mergePatch<T extends object>(target: T, patch: object): T {
  return merge(target, patch) as T;
}

function merge(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return sameJson(target, patch) ? target : patch;
  const base = isObject(target) ? target : {};
  let result = base;
  for (const [key, change] of Object.entries(patch)) {
    const old = Object.hasOwn(base, key) ? base[key] : undefined;
    if (change === null && old !== undefined) {
      const { [key]: removed, ...rest } = result;
      result = rest;
    } else if (change !== null && change !== undefined) {
      const value = merge(old, change);
      if (value !== old) result = { ...result, [key]: value };
    }
  }
  return result;
}

/** Remembers a function of an object that never changes. */
export function memoized<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    const found = known.get(key);
    if (found !== undefined) return found;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}

/** The map's value for `key`, which is made on first use. */
export function entry<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const found = map.get(key);
  if (found !== undefined) return found;
  const made = make();
  map.set(key, made);
  return made;
}
