import { describe, expect, it } from 'vitest';
import { timeAxis } from './time-axis';

const HOUR = 3_600_000;

describe('the time axis', () => {
  it('keeps two short gaps visible, and to one scale, across a rest of hours', () => {
    const { x, cuts } = timeAxis(
      [
        [0, 8000],
        [5 * HOUR, 5 * HOUR + 4000],
      ],
      [0, 600],
    );
    expect(cuts).toHaveLength(1);
    expect(x(8000) - x(0)).toBeGreaterThan(150);
    expect(x(8000) - x(0)).toBeCloseTo(2 * (x(5 * HOUR + 4000) - x(5 * HOUR)));
  });

  it('never cuts a gap, however long', () => {
    expect(
      timeAxis(
        [
          [0, HOUR],
          [1000, 1000],
        ],
        [0, 600],
      ).cuts,
    ).toEqual([]);
  });

  it('centres a single moment, and knows what lies outside it', () => {
    const { x, covers } = timeAxis([[HOUR, HOUR]], [0, 600]);
    expect([x(HOUR), covers(HOUR), covers(0)]).toEqual([300, true, false]);
  });
});
