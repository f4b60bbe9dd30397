import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';

/** A socket's path may have 103 bytes on macOS, and the names inside the folder need some. */
const LONGEST_PATH_BYTES = 75;
const LOCK = 'owner.sock';

/** A folder that only its owner can enter, and that only one process uses at a time. */
export class DataFolder {
  /** The folder, or a link to it whose path is short enough for Unix sockets. */
  readonly shortPath: string;

  constructor(readonly path: string) {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    chmodSync(path, 0o700);
    this.shortPath = Buffer.byteLength(path) <= LONGEST_PATH_BYTES ? path : shortLinkTo(path);
  }

  isLocked(): Promise<boolean> {
    return answers(join(this.shortPath, LOCK));
  }

  /** The lock is a listening socket, so the system lifts it however this process ends. */
  async lock(): Promise<() => Promise<void>> {
    const socketPath = join(this.shortPath, LOCK);
    if (await this.isLocked()) throw new Error(`${this.path} is in use by another process`);
    rmSync(socketPath, { force: true });
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(socketPath), 'listening');
    return async () => void (await once(server.close(), 'close'));
  }
}

function shortLinkTo(path: string): string {
  const link = join(mkdtempSync('/tmp/sluice-'), 'data');
  symlinkSync(path, link);
  process.once('exit', () => rmSync(dirname(link), { recursive: true, force: true }));
  return link;
}

async function answers(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
