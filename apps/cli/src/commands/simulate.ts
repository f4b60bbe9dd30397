import { InvalidArgumentError, Option, type Command } from 'commander';
import { exitOnBadInput } from '../options';
import { print } from '../terminal';

interface SimulateFlags {
  readonly seeds: number;
  readonly firstSeed: number;
  readonly keepGoing?: boolean;
  readonly trains?: boolean;
  readonly experiments?: boolean;
}

export function registerSimulate(program: Command): void {
  program
    .command('simulate')
    .description(
      'release random manifests under random faults on the model, and judge every change',
    )
    .option('--seeds <count>', 'how many seeds to run', wholeNumber, 1000)
    .option('--first-seed <seed>', 'the seed to begin with', wholeNumber, 1)
    .option('--keep-going', 'name every seed that fails, instead of explaining the first')
    .option('--trains', 'draw trains and gates over several rollouts and clusters')
    .addOption(
      new Option(
        '--experiments',
        'abort or supersede an experiment with weights in every seed',
      ).conflicts('trains'),
    )
    .exitOverride(exitOnBadInput)
    .action(async (flags: SimulateFlags) => {
      const { simulate } = await import('@sluice/lab-simulation');
      const { seeds, simulatedMs, faults, violations } = await simulate({ ...flags, print });
      const hours = Math.round(simulatedMs / 3_600_000);
      print(`${seeds} seeds, ${hours} simulated hours, ${faults} faults, ${violations} violations`);
      if (violations > 0) process.exitCode = 1;
    });
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 1 to 999999999.');
}
