// What `npm pack` makes, unpacked outside the checkout. Packing the dependencies too takes a
// minute, so they are left out of the tarball here, and only those that it would bundle are linked.
import { freePort, LabProcess, makeTempFolder, NO_REAL_AWS } from '@sluice/lab-real';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';

const root = join(import.meta.dirname, '../../..');
const { scripts, ...manifest } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const folder = makeTempFolder('sluice-package');
const installed = join(folder.path, 'package');
const command = join(installed, manifest.bin.sluice);
const run = (program, args, cwd = folder.path) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', timeout: 100_000 });

beforeAll(() => {
  const copy = join(folder.path, 'checkout');
  for (const name of ['.gitignore', ...manifest.files.filter((each) => !each.startsWith('!'))])
    cpSync(join(root, name), join(copy, name), { recursive: true, verbatimSymlinks: true });
  // With no scripts, it packs the build that the other tests run.
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  const tarball = run('npm', ['pack', '--offline', '--silent'], copy).trim();
  run('tar', ['-xzf', join(copy, tarball)]);
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(installed, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(root, 'node_modules', name), link);
  }
});
afterAll(() => folder.remove());

describe('the package', () => {
  it('bundles every dependency, from a lock file that names no registry', () => {
    const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
    const isLoose = (name) => !packages[`node_modules/${name}`].inBundle;
    // npm itself rewrites `true` as a list, which a later dependency would be missing from.
    expect(manifest.bundleDependencies).toBe(true);
    expect(Object.keys(manifest.dependencies).filter(isLoose)).toEqual([]);
    expect(Object.keys(packages).filter((path) => packages[path].resolved)).toEqual([]);
  });

  it('runs the demo', () => {
    expect(run(command, ['demo', '--cluster', 'model'])).toMatch(/, 0 dropped\.\n$/);
  });

  it("has the chart, whose definitions the demo's real cluster is given", () => {
    const file = 'deploy/helm/sluice/files/crds.yaml';
    expect(readFileSync(join(installed, file))).toEqual(readFileSync(join(root, file)));
  });

  it('migrates a new database, and serves the API and the console', async () => {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const env = {
      ...NO_REAL_AWS,
      AWS_ENDPOINT_URL: url,
      KUBECONFIG: join(folder.path, 'none'),
      HOME: folder.path,
      PATH: process.env.PATH,
    };
    const data = makeTempFolder('sluice-data');
    const args = ['serve', '--port', String(port), '--data-dir', data.path];
    const server = new LabProcess('sluice serve', command, args, { env, cwd: folder.path });
    onTestFinished(() => server.stop('SIGTERM').then(data.remove));
    await server.ready(async () => (await fetch(`${url}/readyz`)).ok);

    expect(await (await fetch(url)).text()).toContain('<title>Sluice</title>');
    expect((await fetch(`${url}/console/main.js`)).status).toBe(200);
    const list = new LabProcess('sluice list', command, ['list', '--server', url], { env });
    expect(await list.exited, list.logTail()).toBe(0);
  });
});
