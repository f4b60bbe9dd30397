import { makeTempFolder } from '@sluice/lab-real';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';

export interface PostgresTap {
  /** Leads through the tap. */
  readonly url: string;
  close(): void;
}

const APPEND = ' sluice.append(';

/**
 * Stands between a server and its lab database. `onAppend` is called when Postgres has answered an
 * append, before the server can hear of it.
 */
export async function tapPostgres(databaseUrl: string, onAppend: () => void): Promise<PostgresTap> {
  const url = new URL(databaseUrl);
  const socketName = `.s.PGSQL.${url.port}`;
  const target = join(url.searchParams.get('host') ?? '', socketName);
  const server = createServer((client) => {
    const postgres = connect(target);
    let appending = false;
    client.on('data', (chunk) => (appending ||= chunk.includes(APPEND)));
    postgres.on('data', () => {
      if (appending) onAppend();
      appending = false;
    });
    client.on('error', () => postgres.destroy()).pipe(postgres);
    postgres.on('error', () => client.destroy()).pipe(client);
  });
  const folder = makeTempFolder('sluice-tap');
  await once(server.listen(join(folder.path, socketName)), 'listening');
  url.searchParams.set('host', folder.path);
  return {
    url: url.href,
    close() {
      server.close();
      folder.remove();
    },
  };
}
