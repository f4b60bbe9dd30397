// Operators that need all their operands. Those that may skip one are in evaluate.ts.
import { compilePattern } from './pattern';
import {
  asBoolean,
  asList,
  asNumber,
  asString,
  ExprError,
  isList,
  isMapping,
  mismatch,
  type Budget,
  type Value,
} from './value';

type Operator = (operands: readonly Value[], budget: Budget) => Value;

const arithmetic =
  (compute: (a: number, b: number) => number): Operator =>
  ([a, b]) =>
    compute(asNumber(a), asNumber(b));

const textual =
  (test: (text: string, part: string) => boolean): Operator =>
  ([text, part], budget) => {
    budget.scan(text);
    return test(asString(text), asString(part));
  };

const ordering =
  (test: (a: number | string, b: number | string) => boolean): Operator =>
  ([a, b], budget) => {
    budget.scan(a);
    return typeof a === 'string' ? test(a, asString(b)) : test(asNumber(a), asNumber(b));
  };

export const OPERATORS: ReadonlyMap<string, Operator> = new Map(
  Object.entries<Operator>({
    '!': ([a]) => !asBoolean(a),
    '+': ([a, b = 0], budget) => {
      if (typeof a !== 'string') return asNumber(a) + asNumber(b);
      budget.spend(a.length + asString(b).length);
      return a + asString(b);
    },
    '-': ([a, b]) => (b === undefined ? -asNumber(a) : asNumber(a) - asNumber(b)),
    '*': arithmetic((a, b) => a * b),
    '/': arithmetic((a, b) => a / b),
    '%': arithmetic((a, b) => a % b),
    '**': arithmetic((a, b) => a ** b),
    '==': ([a, b], budget) => equal(a, b, budget),
    '!=': ([a, b], budget) => !equal(a, b, budget),
    '<': ordering((a, b) => a < b),
    '>': ordering((a, b) => a > b),
    '<=': ordering((a, b) => a <= b),
    '>=': ordering((a, b) => a >= b),
    contains: textual((text, part) => text.includes(part)),
    startsWith: textual((text, part) => text.startsWith(part)),
    endsWith: textual((text, part) => text.endsWith(part)),
    matches([text, source], budget) {
      const pattern = compilePattern(asString(source));
      budget.spend(pattern.size * (asString(text).length + COMPILING_STEPS));
      return pattern.isIn(asString(text));
    },
    in: ([item, among], budget) =>
      isMapping(among)
        ? Object.hasOwn(among, asString(item))
        : asList(among).some((other) => equal(item, other, budget)),
    '..'([from, to], budget) {
      const length = Math.max(0, asNumber(to) - asNumber(from) + 1);
      budget.spend(length);
      return Array.from({ length }, (_, index) => asNumber(from) + index);
    },
    '[]': (items) => items,
    '[:]'([of, from, to], budget) {
      budget.scan(of);
      const whole = typeof of === 'string' ? of : asList(of);
      return whole.slice(asNumber(from ?? 0), asNumber(to ?? whole.length));
    },
    '.': ([of, key]) => member(of, key),
    '?.': ([of, key]) => (of === null ? null : member(of, key)),
  }),
);

const COMPILING_STEPS = 200;

/** Only a value's own data can be read, so nothing leads to a prototype or a function. */
function member(of: Value | undefined, key: Value | undefined): Value {
  if (isMapping(of)) return Object.hasOwn(of, asString(key)) ? (of[asString(key)] ?? null) : null;
  if (!isList(of)) return mismatch('a list or a map', of);
  const item = Number.isInteger(asNumber(key)) ? of.at(asNumber(key)) : undefined;
  if (item === undefined) throw new ExprError(`the index is outside a list of ${of.length}`);
  return item;
}

function equal(a: Value | undefined, b: Value | undefined, budget: Budget): boolean {
  budget.spend(1);
  budget.scan(a);
  if (isList(a)) {
    return isList(b) && a.length === b.length && a.every((item, i) => equal(item, b[i], budget));
  }
  if (!isMapping(a) || !isMapping(b)) return a === b;
  budget.scan(b);
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key], budget))
  );
}
