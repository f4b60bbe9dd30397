import { describe, expect, it } from 'vitest';
import type { Metric, Verdict } from '../events/values';
import { counted, verdictOn, type Tally } from './runs';

const VERDICTS = { S: 'Successful', F: 'Failed', I: 'Inconclusive', E: 'Error' };
const USUAL = {
  failureLimit: 0,
  inconclusiveLimit: 0,
  consecutiveErrorLimit: 4,
  consecutiveSuccessLimit: 0,
};

describe('what measurements add up to', () => {
  it.each([
    [{ count: 1 }, 'S', 'Successful'],
    [{ count: 3, failureLimit: 1 }, 'FSS', 'Successful'],
    [{ count: 5, failureLimit: 1 }, 'FSF', 'Failed'],
    [{ count: 3, inconclusiveLimit: 1 }, 'ISI', 'Inconclusive'],
    [{ count: 1 }, 'EEEES', 'Successful'],
    [{}, 'EEEESEEEEE', 'Error'],
    [{ failureLimit: -1, consecutiveSuccessLimit: 2 }, 'SFSESS', 'Successful'],
    [{ count: 3, failureLimit: -1, consecutiveSuccessLimit: 2 }, 'SFS', 'Failed'],
    [{ count: 3, failureLimit: 1, consecutiveSuccessLimit: 2 }, 'SFS', 'Inconclusive'],
    // Argo passes this one.
    [{ count: 3, failureLimit: 3 }, 'FFF', 'Inconclusive'],
  ])('%j: %s ends %s, and no sooner', (limits, letters, expected) => {
    let tally: Tally = { Successful: 0, Failed: 0, Inconclusive: 0, Error: 0, streak: 0 };
    const verdicts = [...letters].map((letter) => {
      tally = counted(tally, { verdict: VERDICTS[letter] as Verdict }, 0);
      return verdictOn({ ...USUAL, ...limits } as Metric, tally);
    });
    expect(verdicts).toEqual([...Array(letters.length - 1).fill(undefined), expected]);
  });
});
