export interface Size {
  readonly values?: number;
  /** Roughly, as JSON. */
  readonly bytes?: number;
}

/** For quotes, a comma, or the digits of a number. */
const BYTES_PER_VALUE = 4;

/**
 * Whether a value is no larger than this, with a part counted each time that it appears. It stops at
 * the limit, so it is cheap even for a value that would take gigabytes to write out.
 */
export function isWithin(root: unknown, { values = Infinity, bytes = Infinity }: Size): boolean {
  const fits = (value: unknown, key: string): boolean => {
    bytes -= BYTES_PER_VALUE + key.length + (typeof value === 'string' ? value.length : 0);
    if (--values < 0 || bytes < 0) return false;
    if (typeof value !== 'object' || value === null) return true;
    if (Array.isArray(value)) return value.every((item) => fits(item, ''));
    return Object.keys(value).every((name) => fits((value as Record<string, unknown>)[name], name));
  };
  return fits(root, '');
}
