import {
  entry,
  RESET,
  routeCall,
  type Answer,
  type Call,
  type Lane,
  type World,
} from '@sluice/lab-world';
import {
  Agent,
  createServer,
  request,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type Server,
  type ServerResponse,
} from 'node:http';
import { PodServers, VERSION_HEADER } from './pod-servers';
import { closeServer, listenOnLoopback } from './processes';

const LANE_HEADER = 'lab-lane';
const COOKIE = 'sticky=';
const CONNECTIONS_PER_PORT = 512;

interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
}

/**
 * Real HTTP, in two hops on loopback: from the client to a listener, which routes as its router's
 * stand-in says, and from there to a pod.
 */
export class DataPlane {
  private readonly agent = new Agent({ keepAlive: true, maxSockets: CONNECTIONS_PER_PORT });
  private readonly listeners = new Map<string, { server: Server; port: Promise<number> }>();
  private readonly pods: PodServers;
  private closed = false;

  constructor(private readonly world: World) {
    this.pods = new PodServers(world);
  }

  /** A route may match text that HTTP cannot carry, so paths and headers travel percent-encoded. */
  async send({ listener, host, path, headers, cookie }: Call): Promise<Answer> {
    if (this.closed) return { status: RESET };
    const port = await entry(this.listeners, listener, () => this.listen(listener)).port;
    const reply = await this.get(port, encodeURI(path), {
      ...mapValues(headers, encodeURIComponent),
      host: encodeURIComponent(host),
      ...(cookie && { cookie: COOKIE + encodeURIComponent(cookie) }),
    });
    if (!reply) return { status: RESET };
    const told = mapValues(reply.headers, decodeURIComponent);
    const lane = told[LANE_HEADER];
    return {
      status: reply.status,
      lane: lane === undefined ? undefined : (JSON.parse(lane) as Lane),
      version: told[VERSION_HEADER],
      cookie: told['set-cookie']?.slice(COOKIE.length),
    };
  }

  async close(): Promise<void> {
    this.closed = true;
    const listeners = [...this.listeners.values()];
    await Promise.all(listeners.map(({ server, port }) => port.then(() => closeServer(server))));
    await this.pods.close();
    this.agent.destroy();
  }

  private listen(listener: string): { server: Server; port: Promise<number> } {
    const server = createServer({ keepAliveTimeout: 0 }, (message, response) => {
      this.forward(listener, message, response).catch(() => response.destroy());
    });
    return { server, port: listenOnLoopback(server) };
  }

  private async forward(
    listener: string,
    message: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const { host = '', cookie, ...headers } = mapValues(message.headers, decodeURIComponent);
    const path = message.url ?? '/';
    const call = { listener, host, path: decodeURI(path), headers };
    const sticky = cookie?.slice(COOKIE.length);
    const routed = routeCall(this.world, { ...call, cookie: sticky }, Math.random);
    const end = (status: number): void =>
      void response.writeHead(status, { 'content-length': 0 }).end();

    const { pool } = routed;
    if (pool) response.setHeader(LANE_HEADER, encodeURIComponent(JSON.stringify(pool.lane)));
    if (routed.target === undefined) return end(routed.status);
    if (routed.cookie) response.setHeader('set-cookie', COOKIE + encodeURIComponent(routed.cookie));
    const reply = await this.pods.get(routed.target, path);
    if (!reply || routed.pool.cut) return end(502);
    response.setHeader(VERSION_HEADER, reply.version);
    end(reply.status);
  }

  /** Undefined if the connection was refused or cut. Nothing is ever tried twice. */
  private get(
    port: number,
    path: string,
    headers: OutgoingHttpHeaders,
  ): Promise<Reply | undefined> {
    return new Promise((resolve) => {
      if (this.closed) return resolve(undefined);
      request({ host: '127.0.0.1', port, path, headers, agent: this.agent }, (reply) => {
        resolve({ status: reply.resume().statusCode ?? RESET, headers: reply.headers });
      })
        .on('error', () => resolve(undefined))
        .end();
    });
  }
}

function mapValues(
  headers: IncomingHttpHeaders,
  change: (value: string) => string,
): Record<string, string> {
  const changed: Record<string, string> = {};
  for (const name in headers) changed[name] = change(String(headers[name]));
  return changed;
}
