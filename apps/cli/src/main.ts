#!/usr/bin/env node
import { ApiError } from '@sluice/client';
import { messageOf } from '@sluice/util';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createProgram, respelled } from './program';
import { printError } from './terminal';

// This runs as dist/cli.js.
const { version } = createRequire(import.meta.url)('../package.json') as { version: string };

// A reader such as `head` may leave early. The exit code must still be the command's own.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** Node's fetch never settles if its first connection is reset at once, and Node then exits mutely. */
async function stranded(): Promise<never> {
  await once(process, 'beforeExit');
  throw new Error('cannot reach the server: the connection closed with no answer');
}

try {
  await Promise.race([createProgram(version).parseAsync(respelled(process.argv)), stranded()]);
} catch (error) {
  if (error instanceof ApiError && error.problem.findings) {
    const { formatFinding } = await import('@sluice/manifest');
    for (const finding of error.problem.findings) printError(formatFinding(finding));
  }
  printError(`error: ${messageOf(error)}`);
  if (error instanceof ApiError && error.problem.status === 401)
    printError(
      'The token is read from SLUICE_TOKEN, or from the output of SLUICE_TOKEN_COMMAND. With neither, run "sluice login".',
    );
  process.exitCode = 1;
}
