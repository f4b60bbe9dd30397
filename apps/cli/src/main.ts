#!/usr/bin/env node
import { ApiError } from '@sluice/client';
import { Command } from 'commander';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { registerApply } from './commands/apply';
import { registerAudit } from './commands/audit';
import { registerBench } from './commands/bench';
import { registerCompletion } from './commands/completion';
import { registerDemo } from './commands/demo';
import { registerDirect } from './commands/direct';
import { registerFreeze } from './commands/freeze';
import { registerHandover } from './commands/handover';
import { registerInspect } from './commands/inspect';
import { registerLint } from './commands/lint';
import { registerRehearse } from './commands/rehearse';
import { registerReplay } from './commands/replay';
import { registerServe } from './commands/serve';
import { registerSetImage } from './commands/set-image';
import { registerSimulate } from './commands/simulate';
import { registerTokens } from './commands/tokens';
import { withAddress } from './remote';
import { printError } from './terminal';

// This runs as dist/cli.js.
const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

const program = new Command('sluice')
  .description('Canary and blue-green releases for Kubernetes that drop no request.')
  .version(version)
  .enablePositionalOptions()
  .configureOutput({ outputError: (text) => text.trimEnd().split('\n').forEach(printError) });
withAddress(program);

registerServe(program);
registerApply(program);
registerLint(program);
registerSetImage(program);
registerDirect(program);
registerFreeze(program);
registerHandover(program);
registerInspect(program);
registerAudit(program);
registerReplay(program);
registerTokens(program);
registerRehearse(program);
registerSimulate(program);
registerBench(program);
registerCompletion(program);
registerDemo(program);

// A reader such as `head` may leave early. The exit code must still be the command's own.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** kubectl's way to write a boolean flag, which commander has no notion of. */
const SPELLINGS = new Map([
  ['--watch=false', '--no-watch'],
  ['-w=false', '--no-watch'],
  ['--watch=true', '--watch'],
  ['--full=true', '--full'],
]);

/** Node's fetch never settles if its first connection is reset at once, and Node then exits mutely. */
async function stranded(): Promise<never> {
  await once(process, 'beforeExit');
  throw new Error('cannot reach the server: the connection closed with no answer');
}

try {
  const words = process.argv.map((word) => SPELLINGS.get(word) ?? word);
  await Promise.race([program.parseAsync(words), stranded()]);
} catch (error) {
  if (error instanceof ApiError && error.problem.findings) {
    const { formatFinding } = await import('@sluice/manifest');
    for (const finding of error.problem.findings) printError(formatFinding(finding));
  }
  printError(`error: ${error instanceof Error ? error.message : String(error)}`);
  if (error instanceof ApiError && error.problem.status === 401)
    printError('The token is read from SLUICE_TOKEN.');
  process.exitCode = 1;
}
