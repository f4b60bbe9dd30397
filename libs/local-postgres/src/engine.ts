/** A database server that answers on the Unix socket `SOCKET_NAME` in its own folder. */
export interface Engine {
  readonly name: 'postgres' | 'pglite';
  readonly description: string;
  readonly binDir?: string;
  /** Creates the database if there is none, and resolves once it accepts connections. */
  run(): Promise<Running>;
}

export interface Running {
  stop(): Promise<void>;
}

/** Nothing listens on this TCP port. Clients derive the socket's name from it. */
export const PORT = 5432;
export const SOCKET_NAME = `.s.PGSQL.${PORT}`;
