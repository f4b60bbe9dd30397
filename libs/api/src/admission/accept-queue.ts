import type { Server } from 'node:http';
import type { Socket } from 'node:net';

/** Past Node's 511 the kernel drops a new connection, which is then tried again only after 1 s. */
export const LISTEN_BACKLOG = 4096;
export const HEADERS_TIMEOUT_MS = 10_000;
/** Under connections that never stop coming, a batch of those that wait is still served this often. */
const LONGEST_PAUSE_MS = 50;
/** A few milliseconds of work, and enough to keep up with accepting when the event loop is busy. */
const BATCH = { connections: 8, bytes: 8 * 1024 };

const URGENT = /^(GET \/(healthz|readyz)|POST \/v1\/\S+\/(abort|rollback)) /;
/** More than this is no probe, abort or rollback, whatever its first line says. */
const URGENT_BYTES = 8 * 1024;

/**
 * Stands between a new connection and the HTTP parser. Node accepts one connection in each turn of
 * the event loop, and parses all that it has sent before it accepts the next, so a probe would wait
 * for a whole burst to be served. Here accepting comes first, and probes and aborts do not queue.
 */
export class AcceptQueue {
  private readonly serveHttp: readonly ((socket: Socket) => void)[];
  private readonly silent = new Set<Socket>();
  /** Oldest first. */
  private readonly waiting = new Set<Socket>();
  private next: NodeJS.Immediate | undefined;
  private isAccepting = false;
  private pausedAt: number | undefined;

  constructor(private readonly server: Server) {
    this.serveHttp = server.listeners('connection') as ((socket: Socket) => void)[];
    server.removeAllListeners('connection').on('connection', (socket) => this.accept(socket));
  }

  /** The HTTP server does not know of them, and would wait for them when it stops. */
  close(): void {
    for (const socket of [...this.silent, ...this.waiting]) socket.destroy();
  }

  private accept(socket: Socket): void {
    const drop = (): void => void socket.destroy();
    const timer = setTimeout(drop, HEADERS_TIMEOUT_MS);
    this.isAccepting = true;
    this.silent.add(socket);
    socket.on('error', drop).once('end', drop);
    socket.once('close', () => {
      clearTimeout(timer);
      this.silent.delete(socket);
      this.waiting.delete(socket);
    });
    socket.once('data', (first: Buffer) => {
      clearTimeout(timer);
      this.isAccepting = true;
      this.silent.delete(socket);
      socket.off('end', drop).pause().unshift(first);
      if (first.length <= URGENT_BYTES && URGENT.test(first.toString('latin1', 0, 512)))
        return this.serve(socket);
      this.waiting.add(socket);
      this.next ??= setImmediate(() => this.serveNext());
    });
  }

  private serveNext(): void {
    const now = performance.now();
    const mayWait = this.isAccepting && now - (this.pausedAt ??= now) < LONGEST_PAUSE_MS;
    this.isAccepting = false;
    if (!mayWait) this.serveBatch();
    this.next = this.waiting.size > 0 ? setImmediate(() => this.serveNext()) : undefined;
  }

  private serveBatch(): void {
    let { connections, bytes } = BATCH;
    this.pausedAt = undefined;
    for (const socket of this.waiting) {
      bytes -= socket.readableLength;
      this.waiting.delete(socket);
      this.serve(socket);
      if (--connections === 0 || bytes <= 0) return;
    }
  }

  private serve(socket: Socket): void {
    if (socket.destroyed) return;
    for (const listener of this.serveHttp) listener.call(this.server, socket);
    socket.resume();
  }
}
