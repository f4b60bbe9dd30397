// Durations and times, as people type them.

const DAY_MS = 86_400_000;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ][\d:.]+(Z|[+-]\d\d:?\d\d)?)?$/;

export async function durationMs(flag: string, text: string): Promise<number> {
  const ms = await spanOf(text);
  if (ms === undefined)
    throw new Error(`${flag} must be a duration such as 90s, 5m or 7d, not "${text}"`);
  return ms;
}

/** With no timeout, or one of 0, there is none. */
export async function deadlineAfter(timeout: string | undefined): Promise<number> {
  const ms = timeout === undefined ? 0 : await durationMs('--timeout', timeout);
  return Date.now() + (ms || Infinity);
}

/** An RFC 3339 time, from one or from a date in UTC. */
export function timeOf(flag: string, text: string, alternative = ''): string {
  const [, date = '', offset] = TIME.exec(text) ?? [];
  const time = new Date(text);
  // A Date takes 30 February for a day in March.
  const isReal = date && time.toJSON() && new Date(date).toJSON().startsWith(date);
  if (!isReal) {
    throw new Error(
      `${flag} must be a time such as 2030-01-02T09:00:00Z${alternative}, not "${text}"`,
    );
  }
  // Or it would mean something else on each machine.
  if (text !== date && !offset)
    throw new Error(`${flag} needs a time zone: end it with Z, or an offset such as +01:00`);
  return time.toISOString();
}

/** As `timeOf`, or from a duration that counts back from now. */
export async function pastTimeOf(
  flag: string,
  text: string | undefined,
): Promise<string | undefined> {
  if (text === undefined) return undefined;
  const ago = /^\d+$/.test(text) ? undefined : await spanOf(text);
  if (ago === undefined) return timeOf(flag, text, ', or a duration such as 2h');
  return new Date(Date.now() - ago).toISOString();
}

/** A manifest's duration, which may here begin with days. */
async function spanOf(text: string): Promise<number | undefined> {
  const { parseDuration } = await import('@sluice/manifest-core');
  const [, days, rest] = /^(\d{1,5})d(.*\D)?$/.exec(text) ?? [];
  if (days === undefined) return parseDuration(text);
  const ms = parseDuration(rest ?? 0);
  return ms === undefined ? ms : Number(days) * DAY_MS + ms;
}
