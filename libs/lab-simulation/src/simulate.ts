import { stringify } from 'yaml';
import { drawTrial } from './draw';
import { drawExperimentTrial } from './draw-experiment';
import { runTrial } from './run-trial';
import { shrink, shrinkTrainTrial } from './shrink';
import { drawTrainTrial } from './trains/draw';
import { runTrainTrial } from './trains/run-trial';
import type { TrainTrial } from './trains/trial';
import type { Trial } from './trial';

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
  /** Draws only experiments with weights, each of which is aborted or superseded. */
  readonly experiments?: boolean;
  print(...lines: string[]): void;
}

export async function simulate(options: SimulationOptions): Promise<SimulationTotals> {
  const { seeds, firstSeed, keepGoing, trains, experiments, print } = options;
  const draw = trains ? drawTrainTrial : experiments ? drawExperimentTrial : drawTrial;
  const totals = { seeds: 0, simulatedMs: 0, faults: 0, violations: 0 };
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    const { violation, simulatedMs, faults } = await run(draw(seed));
    totals.seeds++;
    totals.simulatedMs += simulatedMs;
    totals.faults += faults;
    if (!violation) continue;
    totals.violations++;
    if (!keepGoing) print(...(await explain(draw(seed), violation.kind)));
    print(`seed ${seed} fails (${violation.kind}): ${violation.message}`);
    if (!keepGoing) break;
  }
  return totals;
}

function run(trial: Trial | TrainTrial): ReturnType<typeof runTrial | typeof runTrainTrial> {
  return 'trains' in trial ? runTrainTrial(trial) : runTrial(trial);
}

async function explain(failed: Trial | TrainTrial, kind: string): Promise<string[]> {
  const trial = await ('trains' in failed ? shrinkTrainTrial(failed, kind) : shrink(failed, kind));
  const transcript = await (await run(trial)).transcript();
  const text = stringify(trial, {
    collectionStyle: 'flow',
    flowCollectionPadding: false,
    lineWidth: 100,
  });
  return ['The smallest trial that fails in the same way:', ...text.split('\n'), ...transcript, ''];
}
