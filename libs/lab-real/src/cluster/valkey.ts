import { findBinaries, VALKEY } from './binaries';
import { freePort, LabProcess } from './processes';

export interface Valkey {
  /** The same after `stop` and `start`. */
  readonly url: string;
  start(): Promise<void>;
  /** Kills it. It saves nothing. */
  stop(): Promise<void>;
}

/** A real Valkey on loopback. */
export async function startValkey(): Promise<Valkey> {
  const { 'valkey-server': program } = await findBinaries(VALKEY);
  const port = await freePort();
  let running: LabProcess | undefined;
  const start = async (): Promise<void> => {
    const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', ''];
    const server = (running = new LabProcess('valkey-server', program, args, { env: {} }));
    await server.ready(async () => server.logTail().includes('Ready to accept connections'));
  };
  await start();
  return { url: `redis://127.0.0.1:${port}`, start, stop: async () => running?.stop() };
}
