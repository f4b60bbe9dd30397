import { foldTo } from '@sluice/audit';
import { decodeBase, evolve, fromBase, NO_FACTS, toBase } from '@sluice/domain';
import { MemoryStore } from '@sluice/lab-rehearsal';
import { drawTrial, runTrial } from '@sluice/lab-simulation';
import { RolloutRepository } from '@sluice/saga';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';

it('replay at a version equals the state that was live then', async () => {
  const [live, { append }] = [new Map(), RolloutRepository.prototype];
  const stores = vi.spyOn(MemoryStore.prototype, 'append');
  onTestFinished(() => vi.restoreAllMocks());
  // What a writer has decided on, before any of it has been stored and read back.
  vi.spyOn(RolloutRepository.prototype, 'append').mockImplementation(async function (...args) {
    const appended = await append.apply(this, args);
    let [, { state }] = args;
    for (const event of args[2])
      live.set((state = evolve(state, event, appended.now)).version, state);
    return appended;
  });
  let compared = 0;
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 1e6 }), async (seed) => {
    live.clear();
    // With one log from start to end, a version means one state.
    const trial = drawTrial(seed);
    const hasOneLog = (move) => !['restore', 'wipe', 'secondInstallation'].includes(move.do);
    await runTrial({ ...trial, script: trial.script.filter(hasOneLog) });
    const stored = stores.mock.contexts.at(-1).events.filter(({ stream }) => stream[0] !== '@');
    const events = JSON.parse(JSON.stringify(stored));
    // Each fold starts from the first event, so a long log is sampled.
    const stride = Math.ceil(live.size / 80);
    for (const [version, state] of [...live].filter(([each]) => each % stride === 0)) {
      expect(foldTo({ events }, String(version)).state).toEqual(state);
      // As it is once the events up to there are archived.
      expect(fromBase(decodeBase(JSON.stringify(toBase(state, NO_FACTS))))).toEqual(state);
      // By time, it is the last of the versions that were recorded at that instant.
      const { at } = events[version - 1];
      if (events.slice(version).every((later) => later.at > at))
        expect(foldTo({ events }, new Date(at).toISOString()).state.version).toBe(version);
      compared++;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true });
  expect(compared).toBeGreaterThan(500);
});
