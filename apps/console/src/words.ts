const NUMBER = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const LIST = new Intl.ListFormat('en-GB');
const MOST_LISTED = 6;

export function duration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

export function rounded(value: number): string {
  return NUMBER.format(value);
}

export function clock(at: string | number): string {
  return CLOCK.format(new Date(at));
}

export function day(at: string | number): string {
  return DATE.format(new Date(at));
}

export function dayAndClock(at: string | number): string {
  return `${day(at)}, ${clock(at)}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

export function listed(names: readonly string[]): string {
  const rest = names.length - (MOST_LISTED - 1);
  return LIST.format(rest > 1 ? [...names.slice(0, -rest), `${rest} more`] : names);
}
