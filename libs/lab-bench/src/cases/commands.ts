import { once } from 'node:events';
import { Agent, request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { modelCluster } from '../bench-cluster';
import { atLeast, atMost, figure, percentile, range, timed, type Figure } from '../measure';
import { Testbed, scaled, type BenchOptions } from '../testbed';
import { INSTANT } from '../shop';

const CALLERS = 64;

/** Commands go to a server in the api role alone, with an API token. Each appends an event. */
export function commands(options: BenchOptions): Promise<Figure[]> {
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const shops = await testbed.shops(sluice, CALLERS, () => ({
      replicas: 1,
      steps: [],
      world: INSTANT,
    }));
    const grants = [{ role: 'deploy', namespace: '*' }] as const;
    const { secret } = await (await sluice.client()).issueToken({ name: 'bench', grants });
    await sluice.server.stop('SIGTERM');
    const url = await sluice.startServer({ SLUICE_ROLES: 'api' }).url;

    const agent = new Agent({ keepAlive: true });
    testbed.defer(() => agent.destroy());
    const headers = { authorization: `Bearer ${secret}`, 'content-type': 'application/json' };
    const sent = shops.map(() => 1);
    const command = async (caller: number): Promise<void> => {
      const path = `/v1/namespaces/${shops[caller]?.world.namespace}/rollouts/shop/scale`;
      const replicas = 1 + ((sent[caller] = (sent[caller] ?? 0) + 1) % 50);
      const call = request(url + path, { method: 'POST', agent, headers }).end(
        JSON.stringify({ replicas }),
      );
      const reply = await text(((await once(call, 'response')) as [IncomingMessage])[0]);
      if (!reply.includes('"accepted"')) throw new Error(`a command was not accepted: ${reply}`);
    };

    const forMs = scaled(10_000, options);
    const inserts = Math.max(
      await insertRate(sluice.postgres.url, 8, forMs),
      await insertRate(sluice.postgres.url, CALLERS, forMs),
    );
    await rateOf(CALLERS, forMs, command);
    const rate = await rateOf(CALLERS, forMs, command);
    const latencies = await latenciesAt(rate / 2, forMs, command);
    return [
      figure('bare inserts', inserts, 'a second'),
      figure('commands', rate, 'a second'),
      atLeast(0.2, 'commands against inserts', rate / inserts, 'x'),
      atMost(50, 'p99 at half that rate', percentile(latencies, 99), 'ms'),
    ];
  });
}

async function insertRate(url: string, connections: number, forMs: number): Promise<number> {
  const pool = new pg.Pool({ connectionString: url, max: connections });
  try {
    await pool.query('CREATE TABLE IF NOT EXISTS bare (id bigserial PRIMARY KEY, body text)');
    const row = ['x'.repeat(200)];
    return await rateOf(connections, forMs, () =>
      pool.query('INSERT INTO bare (body) VALUES ($1)', row),
    );
  } finally {
    await pool.end();
  }
}

async function rateOf(
  callers: number,
  forMs: number,
  call: (caller: number) => Promise<unknown>,
): Promise<number> {
  let done = 0;
  const end = performance.now() + forMs;
  const keepCalling = async (caller: number): Promise<void> => {
    for (; performance.now() < end; done++) await call(caller);
  };
  const ms = await timed(() => Promise.all(range(callers).map(keepCalling)));
  return (1000 * done) / ms;
}

/** Open loop: each call is timed from when it was due, however late the earlier ones are. */
async function latenciesAt(
  rate: number,
  forMs: number,
  call: (caller: number) => Promise<unknown>,
): Promise<number[]> {
  const start = performance.now();
  const calls = [];
  for (const n of range((rate * forMs) / 1000)) {
    const dueAt = start + (1000 * n) / rate;
    if (dueAt > performance.now()) await sleep(dueAt - performance.now());
    calls.push(call(n % CALLERS).then(() => performance.now() - dueAt));
  }
  return Promise.all(calls);
}
