/** An RFC 3339 time, from one, from a date in UTC, or from a duration that counts back from now. */
export async function timeOf(flag: string, text: string | undefined): Promise<string | undefined> {
  if (text === undefined) return undefined;
  const { parseDuration } = await import('@sluice/manifest');
  const ago = /^\d+$/.test(text) ? undefined : parseDuration(text);
  // With no offset, a time would mean something else on each machine.
  const isTime = /^\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-]\d\d:\d\d))?$/.test(text);
  const time = new Date(ago === undefined ? (isTime ? Date.parse(text) : NaN) : Date.now() - ago);
  if (Number.isNaN(time.getTime())) {
    throw new Error(
      `${flag} must be a time such as 2030-01-02T09:00:00Z, or a duration such as 2h, not "${text}"`,
    );
  }
  return time.toISOString();
}
