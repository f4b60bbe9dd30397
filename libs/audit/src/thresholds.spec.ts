import { expect, it } from 'vitest';
import { numberIn, thresholdsOf } from './thresholds';

it.each([
  ['result[0] >= 0.95', [0.95]],
  ['len(result) > 0 && 0.1 < result[1] && result[1] <= 5', [0.1, 5]],
  ['all(result, # < 5)', [5]],
  ['result.ok == true', []],
  ['result < *****', []],
])('%s is drawn against %j', (condition, thresholds) => {
  expect(thresholdsOf([condition, undefined])).toEqual(thresholds);
});

it('a measurement is drawn if it is one number', () => {
  const values = ['0.5', '[-1e-3]', '"7"', '[1,2]', 'NaN', '[]', undefined];
  expect(values.map(numberIn)).toEqual([
    0.5,
    -0.001,
    7,
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
});
