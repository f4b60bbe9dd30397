import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { amountOf, basicCounts, podsFor, routedCounts } from './replicas';

describe("Argo's replica table", () => {
  it.each([
    [10, 20, 1, 2, 8],
    [10, 1, 1, 1, 10],
    [10, 14, 0, 1, 9],
    [10, 15, 0, 2, 8],
    [10, 25, 1, 3, 8],
    [10, 99, 0, 9, 1],
    [10, 99, 1, 10, 1],
    [3, 50, 0, 2, 1],
    [3, 50, 1, 2, 2],
    [1, 1, 1, 1, 1],
    [1, 49, 0, 0, 1],
    [1, 50, 0, 1, 0],
  ])('no router: %i replicas at %i with surge %i are %i and %i', (n, w, surge, canary, stable) => {
    expect(basicCounts(n, w, surge > 0)).toEqual({ canary, stable });
  });

  it.each([
    [25, {}, 3],
    [5, { share: 5 / 1000 }, 1],
    [10, { minPods: 2 }, 2],
    [0, { minPods: 2 }, 0],
    [90, { canaryPods: 3 }, 3],
  ])('routed: 10 replicas at %i with %o have a canary of %i', (weight, other, canary) => {
    const input = { replicas: 10, share: weight / 100, minPods: 0, dynamicStableScale: false };
    expect(routedCounts({ ...input, ...other })).toEqual({ canary, stable: 10 });
  });
});

describe('replica arithmetic', () => {
  it('does not round up a share that floating point makes a hair too large', () => {
    expect(podsFor(100, 0.07)).toBe(7);
    expect(podsFor(10, 1 - 0.7)).toBe(3);
  });

  it('rounds a surge up and an unavailability down', () => {
    expect(amountOf({ percent: 25 }, 10, 'up')).toBe(3);
    expect(amountOf({ percent: 25 }, 10, 'down')).toBe(2);
  });

  it('gives each side of a routed split the pods for its share', () => {
    const input = fc.record({
      replicas: fc.integer({ min: 1, max: 500 }),
      weight: fc.integer({ min: 0, max: 100 }),
      minPods: fc.integer({ min: 0, max: 3 }),
      dynamicStableScale: fc.boolean(),
    });
    const property = fc.property(input, ({ weight, ...rest }) => {
      const { canary, stable } = routedCounts({ ...rest, share: weight / 100 });
      expect(canary * 100).toBeGreaterThanOrEqual(rest.replicas * weight);
      expect(stable * 100).toBeGreaterThanOrEqual(rest.replicas * (100 - weight));
      expect(Math.max(canary, stable)).toBeLessThanOrEqual(rest.replicas);
    });
    fc.assert(property, { seed: 1 });
  });
});
