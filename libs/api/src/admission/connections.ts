import type { Release } from '@sluice/limits';
import type { ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { PriorityLevel } from './capacity';

const MOST_IN_A_POOL = 2000;
/** One packet can hold hundreds of pipelined requests, and Node begins them all at once. */
export const MOST_PIPELINED = 8;

interface Connection {
  /** What ends each of its requests. */
  readonly requests: Set<() => void>;
  /** That of the last caller who signed in over it. */
  level: PriorityLevel;
  /** How many of its requests are waiting for their token to be checked. */
  signingIn: number;
  /** How many of its requests, or its WebSocket, have signed in. */
  signedIn: number;
  pool?: Set<Duplex>;
}

/**
 * Bounds the connections that no caller's quota does. Past a pool's limit its oldest is closed: to
 * refuse the newest, as `maxConnections` does, would let strangers lock an operator out. The pools
 * are apart so that a flood closes neither an operator's idle connection nor one that is signing in.
 */
export class Connections {
  private readonly known = new WeakMap<Duplex, Connection>();
  /** Oldest first. */
  private readonly pools: Record<PriorityLevel | 'signingIn', Set<Duplex>> = {
    anonymous: new Set(),
    signingIn: new Set(),
    view: new Set(),
    operate: new Set(),
    abort: new Set(),
  };

  constructor(private readonly mostInAPool = MOST_IN_A_POOL) {}

  accept(socket: Duplex): void {
    const connection: Connection = {
      requests: new Set(),
      level: 'anonymous',
      signingIn: 0,
      signedIn: 0,
    };
    this.known.set(socket, connection);
    this.update(socket);
    socket.once('close', () => {
      connection.pool?.delete(socket);
      // A pipelined response that has not had its turn gets no 'close' of its own.
      for (const end of connection.requests) end();
    });
  }

  /** Calls `end`, perhaps twice, once the response has been sent or cannot be any more. */
  begin(socket: Duplex, response: ServerResponse, end: () => void): void {
    const requests = this.known.get(socket)?.requests ?? new Set();
    if (requests.size >= MOST_PIPELINED) socket.destroy();
    if (socket.destroyed) return end();
    requests.add(end);
    this.update(socket);
    response.on('close', () => {
      requests.delete(end);
      end();
    });
  }

  whileSigningIn<Result>(socket: Duplex, check: Promise<Result>): Promise<Result> {
    this.update(socket, (connection) => connection.signingIn++);
    return check.finally(() => this.update(socket, (connection) => connection.signingIn--));
  }

  /** Spares a connection while it serves a signed-in caller, whose quotas then bound it. */
  keep(socket: Duplex, level: PriorityLevel): Release {
    let kept = 1;
    this.update(socket, (connection) => {
      connection.signedIn += kept;
      connection.level = level;
    });
    return () => {
      this.update(socket, (connection) => (connection.signedIn -= kept));
      kept = 0;
    };
  }

  /** Makes it the newest of the pool that it belongs in after the change. */
  private update(socket: Duplex, change?: (connection: Connection) => unknown): void {
    const connection = this.known.get(socket);
    if (!connection || socket.destroyed) return;
    change?.(connection);
    const { level, signingIn, signedIn } = connection;
    connection.pool?.delete(socket);
    if (signedIn > 0) return;
    const pool = this.pools[level === 'anonymous' && signingIn > 0 ? 'signingIn' : level];
    connection.pool = pool.add(socket);
    if (pool.size <= this.mostInAPool) return;
    const [oldest = socket] = pool;
    pool.delete(oldest.destroy());
  }
}
