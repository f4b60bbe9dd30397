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

export function same(left: object | undefined, right: object | undefined): boolean {
  return left === right || canonicalize(left) === canonicalize(right);
}
