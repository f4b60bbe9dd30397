import { Command } from 'commander';
import { registerApply } from './commands/apply';
import { registerAudit } from './commands/audit';
import { registerBench } from './commands/bench';
import { registerCompletion } from './commands/completion';
import { registerDemo } from './commands/demo';
import { registerDirect } from './commands/direct';
import { registerDoctor } from './commands/doctor';
import { registerEmergency } from './commands/emergency';
import { registerFreeze } from './commands/freeze';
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
import { withAddress } from './remote';
import { printError } from './terminal';

/** Every verb and flag. */
export function createProgram(version: string): Command {
  const program = new Command('sluice')
    .description('Canary and blue-green releases for Kubernetes that drop no request.')
    .version(version)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text) => text.trimEnd().split('\n').forEach(printError) });
  withAddress(program);

  registerServe(program);
  registerDoctor(program);
  registerApply(program);
  registerLint(program);
  registerSetImage(program);
  registerDirect(program);
  registerEmergency(program);
  registerFreeze(program);
  registerHandover(program);
  registerInspect(program);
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
