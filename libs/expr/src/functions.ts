import {
  asBoolean,
  asList,
  asNumber,
  asString,
  ExprError,
  isList,
  isMapping,
  mismatch,
  type Value,
} from './value';

export interface Surroundings {
  /** What `now()` returns. */
  readonly now: number;
  /** Milliseconds, or undefined for a text that is no duration. */
  parseDuration(text: string): number | undefined;
  /** Told of each field or element that is taken out of the result. */
  onRead?(value: Value): void;
}

type Arity = readonly [least: number, most: number];
type Builtin = readonly [Arity, (values: readonly Value[], surroundings: Surroundings) => Value];
type Predicate = (items: readonly Value[], ask: (item: Value) => Value) => Value;

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

function toFloat(value: Value): number {
  if (typeof value !== 'string') return asNumber(value);
  if (DECIMAL.test(value) || value === 'NaN') return Number(value);
  if (/^[+-]?Inf$/.test(value)) return Number(`${value}inity`);
  throw new ExprError('expected a number, but got a string that is none');
}

const one = (compute: (value: Value) => Value): Builtin => [
  [1, 1],
  ([value = null]) => compute(value),
];
const numeric = (compute: (value: number) => Value): Builtin =>
  one((value) => compute(asNumber(value)));
const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

/** Takes numbers, lists of numbers, or both. */
const summary = (compute: (numbers: number[]) => number): Builtin => [
  [1, Infinity],
  (values) => compute(values.flatMap((value) => (isList(value) ? value : [value])).map(asNumber)),
];

function extreme(pick: (a: number, b: number) => number): Builtin {
  return summary((numbers) =>
    numbers.length > 0 ? numbers.reduce((a, b) => pick(a, b)) : mismatch('a number', null),
  );
}

function median(numbers: number[]): number {
  const sorted = numbers.sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** Go's layouts are not read: the text must have the year first, as RFC 3339 does. */
function parseDate(text: string, zone: string): number {
  const [, day, time = '00:00', offset] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const ms = offset || zone === 'UTC' ? Date.parse(`${day}T${time}${offset ?? 'Z'}`) : NaN;
  if (Number.isNaN(ms))
    throw new ExprError('date takes a time such as 2030-01-31 09:00:00, in UTC or with its offset');
  return ms;
}

function length(value: Value): number {
  if (isMapping(value)) return Object.keys(value).length;
  return typeof value === 'string' ? [...value].length : asList(value).length;
}

export const FUNCTIONS: ReadonlyMap<string, Builtin> = new Map(
  Object.entries<Builtin>({
    asFloat: one(toFloat),
    float: one(toFloat),
    asInt: one((value) => Math.trunc(toFloat(value))),
    int: one((value) => Math.trunc(toFloat(value))),
    string: one((value) =>
      typeof value === 'object' ? mismatch('a scalar', value) : String(value),
    ),
    isNaN: numeric(Number.isNaN),
    isInf: numeric((value) => Math.abs(value) === Infinity),
    isNil: one((value) => value === null),
    default: [[2, 2], ([value, fallback = null]) => value ?? fallback],
    len: one(length),
    first: one((list) => asList(list)[0] ?? null),
    last: one((list) => asList(list).at(-1) ?? null),
    abs: numeric(Math.abs),
    ceil: numeric(Math.ceil),
    floor: numeric(Math.floor),
    round: numeric((value) => Math.sign(value) * Math.round(Math.abs(value))),
    min: extreme(Math.min),
    max: extreme(Math.max),
    sum: summary(sum),
    mean: summary((numbers) => sum(numbers) / numbers.length),
    median: summary(median),
    lower: one((text) => asString(text).toLowerCase()),
    upper: one((text) => asString(text).toUpperCase()),
    trim: one((text) => asString(text).trim()),
    now: [[0, 0], (_, { now }) => now],
    date: [[1, 3], ([text, , zone = 'UTC']) => parseDate(asString(text), asString(zone))],
    duration: [
      [1, 1],
      ([text], { parseDuration }) => parseDuration(asString(text)) ?? mismatch('a duration', text),
    ],
  }),
);

const holding =
  (ask: (item: Value) => Value) =>
  (item: Value): boolean =>
    asBoolean(ask(item));

/** Their second argument is evaluated for each element, as `#`. */
export const PREDICATES: ReadonlyMap<string, Predicate> = new Map(
  Object.entries<Predicate>({
    all: (items, ask) => items.every(holding(ask)),
    any: (items, ask) => items.some(holding(ask)),
    none: (items, ask) => !items.some(holding(ask)),
    one: (items, ask) => items.filter(holding(ask)).length === 1,
    count: (items, ask) => items.filter(holding(ask)).length,
    filter: (items, ask) => items.filter(holding(ask)),
    find: (items, ask) => items.find(holding(ask)) ?? null,
    map: (items, ask) => items.map(ask),
  }),
);

export function arityOf(name: string): Arity | undefined {
  return PREDICATES.has(name) ? [2, 2] : FUNCTIONS.get(name)?.[0];
}
