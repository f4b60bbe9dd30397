import { Command } from 'commander';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll, afterEach, describe, expect, it, vi } from 'vitest';
import { registerLint } from './lint';

const examples = join(import.meta.dirname, '../../../../examples');
const sound = readFileSync(join(examples, 'blue-green.yaml'), 'utf8');
const folder = mkdtempSync(join(tmpdir(), 'sluice-lint-'));

function saved(name: string, text: string) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

async function lint(...args: string[]) {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const program = new Command();
  registerLint(program);
  await program.parseAsync(['lint', ...args], { from: 'user' });
  const output = write.mock.calls.map(([text]) => text).join('');
  return { code: process.exitCode ?? 0, output };
}

afterEach(() => {
  vi.restoreAllMocks();
  process.exitCode = undefined;
});
afterAll(() => rmSync(folder, { recursive: true }));

describe('sluice lint', () => {
  it('reads a folder, and names what it skips', async () => {
    const { code, output } = await lint('-f', examples);
    expect(code).toBe(0);
    expect(output).toMatch(/alb\.yaml:\d+:1: skipped: Ingress shop\n/);
    expect(output).toMatch(/\n11 valid Rollouts, 0 errors, 0 warnings\n$/);
  });

  it('reads a train with its members, and not the scenarios beside them', async () => {
    const { output } = await lint('-f', join(examples, 'train'));
    expect(output).toMatch(
      /\n2 valid Rollouts, 1 valid template, 1 valid train, 0 errors, 0 warnings\n$/,
    );
  });

  it('exits 0 with warnings', async () => {
    const file = saved(
      'warns.yaml',
      sound.replace(
        '          readinessProbe:',
        '          lifecycle: { preStop: { sleep: { seconds: 60 } } }\n$&',
      ),
    );
    const { code, output } = await lint('-f', file);
    expect(code).toBe(0);
    expect(output).toContain(`${file}:20:24: warning: spec.template.spec.containers[0].lifecycle`);
  });

  it('exits 1 if any file has an error, standard input too', async () => {
    const broken = Readable.from([Buffer.from(sound.replace('replicas: 4', 'replicas: four'))]);
    vi.spyOn(process, 'stdin', 'get').mockReturnValue(broken as typeof process.stdin);
    const { code, output } = await lint('-f', join(examples, 'alb.yaml'), '-f', '-', '-o', 'json');
    expect(code).toBe(1);
    expect(JSON.parse(output)).toMatchObject({
      rollouts: [{ name: 'shop' }],
      findings: [{ severity: 'error', file: '<stdin>', line: 9, field: 'spec.replicas' }],
    });
  });

  it('names a file that is missing or too large', async () => {
    await expect(lint('-f', join(folder, 'no.yaml'))).rejects.toThrow('no.yaml: no such file');
    const large = saved('large.yaml', '#'.repeat(4 * 2 ** 20));
    await expect(lint('-f', large)).rejects.toThrow('large.yaml: the file is larger than');
  });
});
