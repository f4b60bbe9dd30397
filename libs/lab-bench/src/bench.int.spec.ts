// At a tiny scale, and with no claim on speed: only that the harness runs and counts what it says.
import { expect, it } from 'vitest';
import { BENCHMARKS } from './bench';

const run = (name, scale) => BENCHMARKS.get(name)({ scale, progress() {} });

it('every flood is refused or served, and an abort gets through each', async () => {
  const figures = await run('flood', 0.001);
  expect(figures.find(({ name }) => name.includes('neither refused')).value).toBe(0);
  expect(figures.filter(({ value }) => !Number.isFinite(value))).toEqual([]);
}, 600_000);

it('a fleet at rest makes no write and no AWS call, and serves again after a kill', async () => {
  const figures = await run('idle', 0.001);
  const zeros = figures.filter(({ target }) => target === 'at most 0');
  expect(zeros.map(({ value }) => value)).toEqual([0, 0]);
  expect(figures.filter(({ value }) => !Number.isFinite(value))).toEqual([]);
});
