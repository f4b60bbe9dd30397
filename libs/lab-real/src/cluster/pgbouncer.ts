import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { freePort, LabProcess, listenOnLoopback, makeTempFolder } from './processes';

export interface PgBouncer {
  readonly url: string;
  stop(): Promise<void>;
}

/**
 * The `pgbouncer` on PATH, in front of a lab database. It pools by transaction, and otherwise has its
 * default settings, with `settings` on top.
 */
export async function startPgBouncer(
  databaseUrl: string,
  settings: readonly string[] = [],
): Promise<PgBouncer> {
  const { port: socket, searchParams } = new URL(databaseUrl);
  // PgBouncer will not run as root, and no other user can reach the database's socket.
  const relay = createServer({ noDelay: true }, (client) => {
    const postgres = connect(join(searchParams.get('host') ?? '', `.s.PGSQL.${socket}`));
    client.on('error', () => postgres.destroy()).pipe(postgres);
    postgres.on('error', () => client.destroy()).pipe(client);
  });
  const relayPort = await listenOnLoopback(relay);
  const [folder, port] = [makeTempFolder('sluice-pgbouncer'), await freePort()];
  const file = join(folder.path, 'pgbouncer.ini');
  const lines = [
    '[databases]',
    `* = host=127.0.0.1 port=${relayPort} user=postgres`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    ...settings,
  ];
  writeFileSync(file, lines.join('\n'));
  const user = process.getuid?.() === 0 ? ['--user', 'nobody'] : [];
  const pooler = new LabProcess('pgbouncer', 'pgbouncer', [...user, file]);
  const stop = async (): Promise<void> => {
    await pooler.stop('SIGKILL');
    relay.close();
    folder.remove();
  };
  await pooler
    .ready(async () => pooler.logTail().includes('process up'))
    .catch((error: unknown) => stop().then(() => Promise.reject(error)));
  return { url: `postgresql://postgres@127.0.0.1:${port}/postgres`, stop };
}
