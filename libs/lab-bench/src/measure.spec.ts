import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it } from 'vitest';
import { familyMb } from './measure';

it.runIf(process.platform === 'linux')("counts the memory of a shell's child", async () => {
  const script =
    'globalThis.held = Buffer.alloc(2 ** 27, 1); console.log(); process.stdin.resume()';
  const shell = spawn('/bin/sh', ['-c', '"$0" -e "$1"; true', process.execPath, script]);
  try {
    await once(shell.stdout, 'data');
    expect(familyMb(shell.pid)).toBeGreaterThan(128);
  } finally {
    shell.stdin.end();
  }
});
