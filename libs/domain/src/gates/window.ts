// A window goes by the wall clock of its zone. So when the clocks go forward it may be shorter, or
// begin as they jump, and when they go back it may be open twice.
import type { TimeWindow } from '../events/declared-gate';

const MINUTE_MS = 60_000;
const DAY_MS = 1440 * MINUTE_MS;
const WEEK_MS = 7 * DAY_MS;
/** The epoch began on a Thursday. */
const EPOCH_IN_WEEK_MS = 3 * DAY_MS;

/** The first moment from `now` on at which the window is open. */
export function opensAt(window: TimeWindow, now: number): number {
  const offsetAt = offsetsIn(window.timeZone);
  const offset = offsetAt(now);
  const expected = now + untilOpen(window, now + offset);
  if (offsetAt(expected) === offset) return expected;
  // The clocks change before then. Find when, and look again from there.
  let [before, after] = [now, expected];
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (offsetAt(middle) === offset) before = middle;
    else after = middle;
  }
  return opensAt(window, after);
}

/** On a clock that never changes. */
function untilOpen({ days, from, to }: TimeWindow, local: number): number {
  const length = (to > from ? to - from : to - from + 1440) * MINUTE_MS;
  const waits = days.map((day) => {
    const sinceStart =
      (local + EPOCH_IN_WEEK_MS - day * DAY_MS - from * MINUTE_MS + WEEK_MS) % WEEK_MS;
    return sinceStart < length ? 0 : WEEK_MS - sinceStart;
  });
  return Math.min(...waits);
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** Making one takes far longer than using it. */
function formatIn(timeZone: string): Intl.DateTimeFormat {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('en-GB', {
      timeZone,
      timeZoneName: 'longOffset',
      weekday: 'short',
      day: 'numeric',
      month: 'short',
      hour: '2-digit',
      minute: '2-digit',
    });
  formats.set(timeZone, format);
  return format;
}

function offsetsIn(timeZone: string): (at: number) => number {
  return (at) => {
    const [, sign, hours = 0, minutes = 0] =
      /GMT([+-])(\d\d):(\d\d)/.exec(formatIn(timeZone).format(at)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  };
}

/** Such as `Mon 4 Jan, 09:00 GMT+01:00`. */
export function wallClock(at: number, timeZone: string): string {
  return formatIn(timeZone).format(at);
}
