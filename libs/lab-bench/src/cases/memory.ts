import { setTimeout as sleep } from 'node:timers/promises';
import { realCluster } from '../bench-cluster';
import { atMost, familyMb, figure, type Figure } from '../measure';
import {
  Testbed,
  scaled,
  printSoFar,
  type BenchOptions,
  type ControllerUnderTest,
} from '../testbed';
import { planOf } from './idle';

/** On a real API server, 30 s after the first releases. Subprocesses count too. */
export async function memory(options: BenchOptions): Promise<Figure[]> {
  const { controller } = options;
  const count = scaled(1000, options);
  const memoryOf = (start: (testbed: Testbed) => Promise<ControllerUnderTest>): Promise<number> =>
    Testbed.on(realCluster, async (testbed) => {
      const underTest = await start(testbed);
      await testbed.shops(underTest, count, planOf);
      await sleep(scaled(30_000, options));
      return familyMb(underTest.pid);
    });
  const own = await memoryOf((testbed) => testbed.sluice());
  const figures = [figure(`memory with ${count} rollouts`, own, 'MiB')];
  if (!controller) return figures;
  printSoFar(figures, options);
  const peers = await memoryOf((testbed) => testbed.peer(controller));
  return [
    ...figures,
    figure("the peer's", peers, 'MiB'),
    atMost(1, 'against it', own / peers, 'x'),
  ];
}
