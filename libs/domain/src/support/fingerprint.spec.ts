import { expect, it } from 'vitest';
import { fingerprint } from './fingerprint';

it('depends on a value and not on the order of its keys', () => {
  expect(fingerprint({ a: 1, b: [2] })).toBe(fingerprint({ b: [2], a: 1 }));
  expect(fingerprint({ a: 1, b: [2] })).not.toBe(fingerprint({ a: 1, b: [3] }));
  expect(fingerprint({})).toMatch(/^[0-9a-z]{10}$/);
});
