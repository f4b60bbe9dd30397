const NANOSECONDS: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  h: 3600e9,
};
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;
const LONGEST_NANOSECONDS = 2 ** 63;

/** Whole milliseconds of a number of seconds, or of a Go duration such as `1h30m` or `1.5s`. */
export function parseDuration(duration: string | number): number | undefined {
  const written = String(duration).replace(/^\+/, '');
  const text = /^\d+$/.test(written) ? `${written}s` : written;
  const terms = [...text.matchAll(TERM)];
  if (text === '' || terms.map(([term]) => term).join('') !== text) return undefined;
  const total = terms.reduce(
    (sum, [, amount, unit = '']) => sum + Math.round(Number(amount) * (NANOSECONDS[unit] ?? NaN)),
    0,
  );
  return total < LONGEST_NANOSECONDS ? Math.floor(total / 1e6) : undefined;
}
