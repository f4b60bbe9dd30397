/** JSON, with NaN and the infinities. Times and durations are milliseconds. */
export type Value = null | boolean | number | string | readonly Value[] | Mapping;

export interface Mapping {
  readonly [key: string]: Value;
}

/** The expression is at fault, or does not fit its input. The message never repeats a value. */
export class ExprError extends Error {}

export function isList(value: Value | undefined): value is readonly Value[] {
  return Array.isArray(value);
}

export function isMapping(value: Value | undefined): value is Mapping {
  return typeof value === 'object' && value !== null && !isList(value);
}

export function mismatch(expected: string, value: Value | undefined): never {
  const found = isList(value) ? 'a list' : isMapping(value) ? 'a map' : `a ${typeof value}`;
  throw new ExprError(`expected ${expected}, but got ${(value ?? null) === null ? 'nil' : found}`);
}

export const asNumber = (value: Value | undefined): number =>
  typeof value === 'number' ? value : mismatch('a number', value);

export const asString = (value: Value | undefined): string =>
  typeof value === 'string' ? value : mismatch('a string', value);

export const asBoolean = (value: Value | undefined): boolean =>
  typeof value === 'boolean' ? value : mismatch('true or false', value);

export const asList = (value: Value | undefined): readonly Value[] =>
  isList(value) ? value : mismatch('a list', value);

const MOST_STEPS = 2_000_000;

/** Bounds time and memory alike: whatever is looked at or made is paid for. */
export class Budget {
  private left = MOST_STEPS;

  spend(steps: number): void {
    this.left -= Math.max(steps, 0);
    if (!(this.left >= 0)) throw new ExprError(`it takes more than ${MOST_STEPS} steps`);
  }

  /** For one pass over a value's own elements or characters. */
  scan(value: Value | undefined): void {
    if (isList(value) || typeof value === 'string') this.spend(value.length);
    else if (isMapping(value)) this.spend(Object.keys(value).length);
  }
}
