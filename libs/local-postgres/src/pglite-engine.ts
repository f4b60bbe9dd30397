import type { PGlite } from '@electric-sql/pglite';
import { once } from 'node:events';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { SOCKET_NAME, type Engine, type Running } from './engine';

/** Postgres compiled to WebAssembly, in this process, for a machine that has no other. */
export class PgliteEngine implements Engine {
  readonly name = 'pglite';
  readonly description = 'PGlite, which suits trying Sluice but not production';

  constructor(private readonly folder: string) {}

  async run(): Promise<Running> {
    const { PGlite } = await import('@electric-sql/pglite');
    if (!existsSync(this.folder)) {
      const draft = `${this.folder}.new`;
      rmSync(draft, { recursive: true, force: true });
      await (await PGlite.create(draft)).close();
      renameSync(draft, this.folder);
    }
    const socketPath = join(this.folder, SOCKET_NAME);
    rmSync(socketPath, { force: true });
    const database = await PGlite.create(this.folder);
    // With one session for all, BullMQ cannot choose its schema as it connects.
    await database.exec('SET search_path TO bullmq, public');
    const session = new SharedSession(database);
    const server = createServer((socket) => void session.serve(socket));
    await once(server.listen(socketPath), 'listening');
    return {
      stop: async () => {
        server.close();
        await session.close();
      },
    };
  }
}

const tag = (letter: string): number => letter.charCodeAt(0);
const [QUERY, SYNC, TERMINATE] = [tag('Q'), tag('S'), tag('X')];
const [NOTIFICATION, IDLE] = [tag('A'), tag('I')];

/**
 * PGlite has one session. Connections take turns at it, each from a request until it is idle again,
 * so that their statements and transactions never mix. Notifications go to them all.
 */
class SharedSession {
  private readonly sockets = new Set<Socket>();
  private lastTurn: Promise<void> = Promise.resolve();

  constructor(private readonly database: PGlite) {}

  async serve(socket: Socket): Promise<void> {
    let endTurn: (() => void) | undefined;
    try {
      for await (const request of requests(socket)) {
        endTurn ??= await this.takeTurn();
        const reply = Buffer.from(await this.database.execProtocolRaw(request));
        for (const message of wholeMessages(reply)) {
          const readers = message[0] === NOTIFICATION ? this.sockets : [socket];
          for (const reader of readers) reader.write(message);
        }
        this.sockets.add(socket);
        // Every reply ends with ReadyForQuery, whose last byte is the transaction's status.
        if (reply.at(-1) !== IDLE) continue;
        endTurn();
        endTurn = undefined;
      }
    } catch {
      // The client sees its connection close, as it would with a server of its own.
    }
    this.sockets.delete(socket);
    socket.destroy();
    if (endTurn) await this.database.exec('ROLLBACK').then(endTurn, endTurn);
  }

  async close(): Promise<void> {
    for (const socket of this.sockets) socket.destroy();
    await this.takeTurn();
    await this.database.close();
  }

  private takeTurn(): Promise<() => void> {
    const previous = this.lastTurn;
    return new Promise((begin) => {
      this.lastTurn = new Promise((end) => void previous.then(() => begin(end)));
    });
  }
}

/** The startup packet, then each run of messages up to one that asks for an answer. */
async function* requests(socket: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let unread = Buffer.alloc(0);
  let started = false;
  let request: Buffer[] = [];
  for await (const chunk of socket) {
    unread = Buffer.concat([unread, chunk]);
    if (!started) {
      if (unread.length < 4 || unread.length < unread.readUInt32BE(0)) continue;
      started = true;
      yield unread;
      unread = Buffer.alloc(0);
    }
    for (const message of wholeMessages(unread)) {
      unread = unread.subarray(message.length);
      if (message[0] === TERMINATE) return;
      request.push(message);
      if (message[0] !== QUERY && message[0] !== SYNC) continue;
      yield Buffer.concat(request);
      request = [];
    }
  }
}

/** A message is a tag byte, then a length that counts itself, then the rest. */
function* wholeMessages(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start + 5 <= bytes.length;) {
    const end = start + 1 + bytes.readUInt32BE(start + 1);
    if (end > bytes.length) return;
    yield bytes.subarray(start, end);
    start = end;
  }
}
