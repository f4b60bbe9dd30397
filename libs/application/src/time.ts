/** From RFC 3339. */
export const epochMsOf = (time: string | undefined): number | undefined =>
  time === undefined ? undefined : Date.parse(time);
