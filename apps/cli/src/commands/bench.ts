import type { Figure } from '@sluice/lab-bench';
import { messageOf } from '@sluice/util';
import { InvalidArgumentError, type Command } from 'commander';
import { exitOnBadInput } from '../options';
import { print, printError } from '../terminal';

interface BenchFlags {
  readonly scale: number;
  readonly controller?: string;
  readonly json?: boolean;
}

export function registerBench(program: Command): void {
  const verb = program
    .command('bench')
    .description('measure Sluice against its targets, on a throwaway cluster (Linux only)')
    .argument(
      '[case...]',
      'release, rollback, react, fleet, fleet-model, train, train-waits, handover, idle, commands, flood, history, console or soak (default: all)',
    )
    .option('--controller <command>', 'a shell command that runs a controller to compare with')
    .option('--scale <factor>', 'multiply every count and duration by this', factor, 1)
    .option('--json', 'print one line of JSON for each case')
    .exitOverride(exitOnBadInput);

  verb.action(async (names: readonly string[], flags: BenchFlags) => {
    const { BENCHMARKS } = await import('@sluice/lab-bench');
    const unknown = names.find((name) => !BENCHMARKS.has(name));
    if (unknown !== undefined)
      verb.error(
        `error: there is no case "${unknown}": choose from ${[...BENCHMARKS.keys()].join(', ')}`,
      );
    for (const [name, run] of BENCHMARKS) {
      if (names.length > 0 && !names.includes(name)) continue;
      const progress = (what: string): void => printError(`${name}: ${what}`);
      const figures = await run({ ...flags, progress }).catch(giveUp);
      if (flags.json) print(JSON.stringify({ case: name, scale: flags.scale, figures }));
      else print(name, ...figures.map(describe));
      if (figures.some(({ met }) => met === false)) process.exitCode = 1;
    }
  });
}

/** A case that fails leaves its load running, which would keep the process alive. */
function giveUp(error: unknown): never {
  printError(`error: ${messageOf(error)}`);
  process.exit(1);
}

function describe({ name, value, unit, target, met }: Figure): string {
  const verdict = met === undefined ? '' : met ? 'MET' : 'MISS';
  return `  ${verdict.padEnd(6)}${name}: ${`${value} ${unit}`.trim()}${target ? ` (${target})` : ''}`;
}

function factor(text: string): number {
  const value = Number(text);
  if (value >= 0.001 && value <= 10) return value;
  throw new InvalidArgumentError('It must be a number from 0.001 to 10.');
}
