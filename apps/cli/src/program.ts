import { Command } from 'commander';
import { registerApply } from './commands/apply';
import { registerAudit } from './commands/audit';
import { registerBench } from './commands/bench';
import { registerClusters } from './commands/clusters';
import { registerCompletion } from './commands/completion';
import { registerDemo } from './commands/demo';
import { registerDirect } from './commands/direct';
import { registerDoctor } from './commands/doctor';
import { registerEmergency } from './commands/emergency';
import { registerFreeze } from './commands/freeze';
import { registerGates } from './commands/gates';
import { registerHandover } from './commands/handover';
import { registerInspect } from './commands/inspect';
import { registerLint } from './commands/lint';
import { registerLogin } from './commands/login';
import { registerRehearse } from './commands/rehearse';
import { registerReplay } from './commands/replay';
import { registerServe } from './commands/serve';
import { registerSetImage } from './commands/set-image';
import { registerShadow } from './commands/shadow';
import { registerSimulate } from './commands/simulate';
import { registerTokens } from './commands/tokens';
import { registerTrain } from './commands/train';
import { withAddress } from './remote';
import { printError } from './terminal';

/** Every verb and flag. */
export function createProgram(version: string): Command {
  const program = new Command('sluice')
    .description('Canary and blue-green releases for Kubernetes that drop no request.')
    .version(version)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text) => text.trimEnd().split('\n').forEach(printError) });
  withAddress(program).hook('preSubcommand', (_program, verb) => {
    // To `rehearse` and `demo`, --cluster is the kind of throwaway world to play in.
    if (program.getOptionValue('cluster') && ['rehearse', 'demo'].includes(verb.name()))
      program.error(
        `error: ${verb.name()} touches none of your clusters; its own --cluster goes after it`,
      );
  });

  registerServe(program);
  registerDoctor(program);
  registerApply(program);
  registerLint(program);
  registerSetImage(program);
  registerDirect(program);
  registerEmergency(program);
  registerFreeze(program);
  registerGates(program);
  registerTrain(program);
  registerHandover(program);
  registerInspect(program);
  registerClusters(program);
  registerAudit(program);
  registerReplay(program);
  registerShadow(program);
  registerLogin(program);
  registerTokens(program);
  registerRehearse(program);
  registerSimulate(program);
  registerBench(program);
  registerCompletion(program);
  registerDemo(program);
  return program;
}

/** kubectl's way to write a boolean flag, which commander has no notion of. */
const SPELLINGS = new Map([
  ['--watch=false', '--no-watch'],
  ['-w=false', '--no-watch'],
  ['--watch=true', '--watch'],
  ['--full=true', '--full'],
]);

export function respelled(words: readonly string[]): string[] {
  return words.map((word) => SPELLINGS.get(word) ?? word);
}
