import { expect, it } from 'vitest';
import { opensAt } from './window';

const EVERY_DAY = [0, 1, 2, 3, 4, 5, 6];
const minutes = (time) => time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
const windowOf = (hours, timeZone, days = EVERY_DAY) => {
  const [from, to] = hours.split('-').map(minutes);
  return { days, from, to, timeZone };
};

it.each([
  ['is open', '09:00-17:00', '2027-01-04T15:59:59Z', '2027-01-04T15:59:59Z'],
  ['has just closed', '09:00-17:00', '2027-01-04T16:00:00Z', '2027-01-05T08:00:00Z'],
  [
    'opens an hour sooner once the clocks have gone forward',
    '09:00-17:00',
    '2027-03-27T17:00:00Z',
    '2027-03-28T07:00:00Z',
  ],
  [
    'opens an hour later once they have gone back',
    '09:00-17:00',
    '2027-10-30T17:00:00Z',
    '2027-10-31T08:00:00Z',
  ],
  [
    'begins in the hour that is skipped',
    '02:30-04:00',
    '2027-03-27T12:00:00Z',
    '2027-03-28T01:00:00Z',
  ],
  [
    'lies in the hour that is skipped',
    '02:00-03:00',
    '2027-03-27T12:00:00Z',
    '2027-03-29T00:00:00Z',
  ],
  [
    'lies in the hour that comes twice',
    '02:00-02:30',
    '2027-10-31T00:45:00Z',
    '2027-10-31T01:00:00Z',
  ],
])('a window in Berlin that %s', (_, hours, now, expected) => {
  expect(opensAt(windowOf(hours, 'Europe/Berlin'), Date.parse(now))).toBe(Date.parse(expected));
});

it('runs past midnight from the day on which it begins', () => {
  const sundayNight = windowOf('22:00-02:00', 'UTC', [6]);
  const [monday, sunday] = ['2027-01-04T01:00:00Z', '2027-01-10T01:00:00Z'].map(Date.parse);
  expect(opensAt(sundayNight, monday)).toBe(monday);
  expect(opensAt(sundayNight, sunday)).toBe(Date.parse('2027-01-10T22:00:00Z'));
});

it.each([
  ['Australia/Lord_Howe', '2027-10-01T00:00:00Z'],
  ['America/Santiago', '2027-04-02T00:00:00Z'],
  ['America/St_Johns', '2027-03-12T00:00:00Z'],
  ['Asia/Kathmandu', '2027-06-04T00:00:00Z'],
])('agrees with the wall clock in %s, quarter by quarter across a change', (timeZone, start) => {
  const clock = new Intl.DateTimeFormat('en-GB', {
    timeZone,
    weekday: 'short',
    hour: '2-digit',
    minute: '2-digit',
  });
  const quarters = Array.from({ length: 96 * 11 }, (_, n) => Date.parse(start) + n * 900_000);
  const open = quarters.filter((at) => /^Sat 23:[34]|^Sun (0[01]|02:[01])/.test(clock.format(at)));
  const window = windowOf('23:30-02:30', timeZone, [5]);
  for (const now of quarters.slice(0, 96 * 4))
    expect(opensAt(window, now)).toBe(open.find((at) => at >= now));
});
