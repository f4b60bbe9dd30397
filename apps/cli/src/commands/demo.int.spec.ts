import { builtFile, makeTempFolder } from '@sluice/lab-real';
import { spawnSync } from 'node:child_process';
import { afterAll, describe, expect, it } from 'vitest';

const empty = makeTempFolder('sluice-demo');
afterAll(() => empty.remove());

const demo = (...flags) =>
  spawnSync(process.execPath, [builtFile('cli.js'), 'demo', ...flags], {
    env: { PATH: empty.path, XDG_CACHE_HOME: empty.path },
    encoding: 'utf8',
    timeout: 100_000,
  });

describe('the demo, where no control plane can be installed', () => {
  it('runs on the model, says so, and prints plain lines', () => {
    const { status, stdout } = demo();
    expect(stdout).toMatch(/A real cluster cannot run here.*no micromamba.*\nRunning on the model/);
    expect(stdout).toMatch(/v1 75%, v2 25% +\d+ requests, 0 dropped .*draining v2: listener/);
    expect(stdout).toMatch(/History.*v2 superseded.*v2 scaled to 0.*v3 promoted/s);
    expect(stdout).toMatch(/\n\d{4} simulated requests in \d+ s, 0 dropped\.\n$/);
    expect(stdout).toContain('there is no console');
    expect(stdout).not.toContain('\u001b');
    expect(status).toBe(0);
  });

  it('refuses to keep the model running', () => {
    expect(demo('--cluster', 'model', '--keep')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('the model has no server'),
    });
  });

  it('fails if the real world was asked for', () => {
    expect(demo('--cluster', 'real')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('not all are on PATH'),
    });
  });
});
