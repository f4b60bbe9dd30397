import { expect, it } from 'vitest';
import { durationMs, pastTimeOf } from './times';

it.each([
  ['90', 90],
  ['1h30m', 5400],
  ['7d', 7 * 86_400],
  ['1d12h', 36 * 3600],
])('%s is a duration', async (text, seconds) => {
  expect(await durationMs('--for', text)).toBe(seconds * 1000);
});

it.each(['d', '1d12', '1days', '-1d'])('%s is no duration', async (text) => {
  await expect(durationMs('--for', text)).rejects.toThrow('--for must be a duration');
});

it.each([
  '2030-01-02',
  '2030-01-02T00:00Z',
  '2030-01-02 01:00:00+01:00',
  '2030-01-01T19:00:00-0500',
])('%s is a time', async (text) => {
  expect(await pastTimeOf('--since', text)).toBe('2030-01-02T00:00:00.000Z');
});

it.each([
  ['2030-01-02T09:00:00', 'needs a time zone'],
  ['2030-02-30', 'must be a time'],
  ['2030-13-01', 'must be a time'],
  ['2030-01-02T25:00:00Z', 'must be a time'],
  ['2030', 'must be a time'],
])('%s %s', async (text, message) => {
  await expect(pastTimeOf('--since', text)).rejects.toThrow(message);
});
