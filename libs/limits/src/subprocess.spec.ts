import { buildSync } from 'esbuild';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, it, vi } from 'vitest';
import { Overloaded, Subprocess, TooCostly } from './index';

const folder = mkdtempSync(join(tmpdir(), 'sluice-subprocess-'));
const file = join(folder, 'tasks.mjs');
const contents = `
  import { serveTasks } from './subprocess';
  serveTasks({
    about: () => ({ pid: process.pid, path: process.env.PATH }),
    fail: () => { throw new Error('a bug'); },
    spin: () => { for (;;); },
    grow: () => { for (const all = []; ; ) all.push({ all }); },
    die: () => process.kill(process.pid, 'SIGKILL'),
  });`;
const stdin = { contents, resolveDir: import.meta.dirname };
buildSync({ stdin, outfile: file, bundle: true, format: 'esm', platform: 'node' });

const tasks = new Subprocess({ file, activity: 'the work', heapMiB: 32, timeoutMs: 100_000 });
const run = (name) => tasks.run('a', name, undefined);

afterEach(() => void vi.useRealTimers());
afterAll(() => rmSync(folder, { recursive: true }));

it("keeps one process, which has nothing of the server's environment, even after an error", async () => {
  const first = await run('about');
  await expect(run('fail')).rejects.toThrow('a bug');
  expect(await run('about')).toEqual({ pid: first.pid, path: undefined });
  expect(first.pid).not.toBe(process.pid);
});

it.each([
  ['grow', new TooCostly('the work needs over the limit of 32 MiB of memory')],
  ['die', new Overloaded('the work was stopped by SIGKILL')],
])('fails only the task that makes it %s', async (name, error) => {
  const [before, failed, after] = await Promise.allSettled(['about', name, 'about'].map(run));
  expect(failed.reason).toEqual(error);
  expect(after.value.pid).not.toBe(before.value.pid);
});

it('stops a task at its time limit', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const outcome = run('spin').catch((error) => error);
  while (vi.getTimerCount() === 0) await new Promise(setImmediate);
  vi.advanceTimersByTime(100_000);
  expect(await outcome).toEqual(new TooCostly('the work takes over the limit of 100 s'));
  expect(await run('about')).toHaveProperty('pid');
});
