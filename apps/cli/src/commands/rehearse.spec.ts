import { Command } from 'commander';
import { Readable } from 'node:stream';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { registerRehearse } from './rehearse';

const ROLLOUT = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: { name: shop, annotations: { sluice/settle: 2s } }
spec:
  selector: { matchLabels: { app: shop } }
  strategy: { canary: {} }
  template:
    metadata: { labels: { app: shop } }
    spec:
      containers:
        - name: shop
          image: shop:1
          readinessProbe: { tcpSocket: { port: 8080 } }
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
`;

const DEAD_SERVICE = `---
apiVersion: v1
kind: Service
metadata: { name: shop }
spec: { selector: { app: shpo }, ports: [{ port: 80 }] }
`;

async function rehearse(input: string, ...args: string[]) {
  const stdin = Readable.from([Buffer.from(input)]);
  vi.spyOn(process, 'stdin', 'get').mockReturnValue(stdin as typeof process.stdin);
  const writes = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockReturnValue(true),
  );
  const program = new Command();
  registerRehearse(program);
  await program.parseAsync(['rehearse', ...args], { from: 'user' });
  const [output, errors] = writes.map(({ mock }) => mock.calls.map(([text]) => text).join(''));
  return { code: process.exitCode ?? 0, output, errors };
}

afterEach(() => {
  vi.restoreAllMocks();
  process.exitCode = undefined;
});

describe('sluice rehearse -f', () => {
  it('prints the drops and the duration of each act, and what it made up', async () => {
    const { code, output } = await rehearse(ROLLOUT, '-f', '-');
    expect(code).toBe(0);
    expect(output).toMatch(/^PASS {2}shop: \d+ requests, 0 dropped in [\d.]+ s\n/);
    expect(output).toMatch(/\n +restart +0 dropped in +[\d.]+ s: every pod/);
    expect(output).toContain('made up: Ingress to-shop, to send requests to Service shop\n');
  });

  it('exits 1 on a fault, with a line of JSON that names it', async () => {
    const { code, output } = await rehearse(ROLLOUT + DEAD_SERVICE, '-f', '-', '--json');
    expect(code).toBe(1);
    expect(JSON.parse(output)).toMatchObject({
      scenario: 'shop',
      passed: false,
      dropped: 0,
      failures: [expect.stringMatching(/^<stdin>:20:\d+: Service shop selects no pod/)],
    });
  });

  it('exits 2 on bad input', async () => {
    const { code, errors } = await rehearse('', '-f', 'absent.yaml');
    expect(code).toBe(2);
    expect(errors).toContain('absent.yaml: no such file');
  });
});
