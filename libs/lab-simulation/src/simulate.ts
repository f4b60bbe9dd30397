import { stringify } from 'yaml';
import { drawTrial } from './draw';
import { runTrial } from './run-trial';
import { shrink } from './shrink';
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
  print(...lines: string[]): void;
}

export async function simulate(options: SimulationOptions): Promise<SimulationTotals> {
  const { seeds, firstSeed, keepGoing, print } = options;
  const totals = { seeds: 0, simulatedMs: 0, faults: 0, violations: 0 };
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++) {
    const trial = drawTrial(seed);
    const { violation, simulatedMs, faults } = await runTrial(trial);
    totals.seeds++;
    totals.simulatedMs += simulatedMs;
    totals.faults += faults;
    if (!violation) continue;
    totals.violations++;
    if (!keepGoing) print(...(await explain(await shrink(trial, violation.kind))));
    print(`seed ${seed} fails (${violation.kind}): ${violation.message}`);
    if (!keepGoing) break;
  }
  return totals;
}

async function explain(trial: Trial): Promise<string[]> {
  const transcript = await (await runTrial(trial)).transcript();
  const text = stringify(trial, {
    collectionStyle: 'flow',
    flowCollectionPadding: false,
    lineWidth: 100,
  });
  return ['The smallest trial that fails in the same way:', ...text.split('\n'), ...transcript, ''];
}
