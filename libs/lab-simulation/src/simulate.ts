import { stringify } from 'yaml';
import { drawTrial } from './draw';
import { runTrial } from './run-trial';
import { shrink, shrinkTrainTrial } from './shrink';
import { drawTrainTrial } from './trains/draw';
import { runTrainTrial } from './trains/run-trial';

export interface SimulationTotals {
  seeds: number;
  simulatedMs: number;
  faults: number;
  violations: number;
}

export interface SimulationOptions {
  readonly seeds: number;
  readonly firstSeed: number;
  /** Goes on after a violation, and only names each one. */
  readonly keepGoing?: boolean;
  /** Draws trains and gates over several rollouts, in place of one rollout with its routers. */
  readonly trains?: boolean;
  print(...lines: string[]): void;
}

export async function simulate(options: SimulationOptions): Promise<SimulationTotals> {
  const { seeds, firstSeed, keepGoing, trains, print } = options;
  const totals = { seeds: 0, simulatedMs: 0, faults: 0, violations: 0 };
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    const { violation, simulatedMs, faults } = await (trains
      ? runTrainTrial(drawTrainTrial(seed))
      : runTrial(drawTrial(seed)));
    totals.seeds++;
    totals.simulatedMs += simulatedMs;
    totals.faults += faults;
    if (!violation) continue;
    totals.violations++;
    if (!keepGoing) print(...(await explain(seed, violation.kind, trains)));
    print(`seed ${seed} fails (${violation.kind}): ${violation.message}`);
    if (!keepGoing) break;
  }
  return totals;
}

async function explain(seed: number, kind: string, trains = false): Promise<string[]> {
  const trial = await (trains
    ? shrinkTrainTrial(drawTrainTrial(seed), kind)
    : shrink(drawTrial(seed), kind));
  const transcript = await (
    await ('trains' in trial ? runTrainTrial(trial) : runTrial(trial))
  ).transcript();
  const text = stringify(trial, {
    collectionStyle: 'flow',
    flowCollectionPadding: false,
    lineWidth: 100,
  });
  return ['The smallest trial that fails in the same way:', ...text.split('\n'), ...transcript, ''];
}
