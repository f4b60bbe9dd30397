import canonicalize from 'canonicalize';

const FNV_OFFSET = 0xcbf29ce484222325n;
const FNV_PRIME = 0x100000001b3n;
const LENGTH = 10;

const known = new WeakMap<object, string>();

/** Ten characters, fit for a label or a name, that depend on a value and not on its key order. */
export function fingerprint(value: object): string {
  let result = known.get(value);
  if (result === undefined) {
    let hash = FNV_OFFSET;
    for (const character of canonicalize(value) ?? '') {
      hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * FNV_PRIME);
    }
    result = hash.toString(36).padStart(LENGTH, '0').slice(-LENGTH);
    known.set(value, result);
  }
  return result;
}

/** Equal as JSON: key order does not matter, and an undefined field is an absent one. */
export function same(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (!isComposite(left) || !isComposite(right) || Array.isArray(left) !== Array.isArray(right)) {
    return false;
  }
  for (const key in left) if (!same(left[key], right[key])) return false;
  for (const key in right) if (!Object.hasOwn(left, key) && right[key] !== undefined) return false;
  return true;
}

function isComposite(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null;
}
