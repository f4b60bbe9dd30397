import { entry, podStatus, type PodProcess, type World } from '@sluice/lab-world';
import { connect, createServer, type ClientHttp2Session, type Http2Server } from 'node:http2';
import type { Socket } from 'node:net';
import { closeServer, listenOnLoopback } from './processes';

export const VERSION_HEADER = 'lab-version';

export interface PodReply {
  readonly status: number;
  /** Percent-encoded. */
  readonly version: string;
}

interface PodServer {
  readonly server: Http2Server & { closeAllConnections(): void };
  readonly port: Promise<number>;
  session?: ClientHttp2Session;
}

/**
 * An HTTP server on loopback for each pod. One that is not answering resets its connections, but
 * keeps its port, so that a late request cannot reach whoever would take that port next.
 *
 * A pod's requests share one HTTP/2 connection. Node accepts one connection in each turn of its
 * event loop, so on a busy machine a connection for each could wait until the pod had gone.
 */
export class PodServers {
  private readonly byAddress = new Map<string, PodServer>();
  private closed = false;

  constructor(private readonly world: World) {
    const follow = (pod: PodProcess): void => {
      const { server } = entry(this.byAddress, pod.address, () => this.start(pod));
      if (pod.state !== 'answering') server.closeAllConnections();
    };
    world.kubelet.everRan().forEach(follow);
    world.kubelet.onProcess(follow);
  }

  /** Undefined if no pod has had this address, or the connection was refused or cut. */
  async get(address: string, path: string): Promise<PodReply | undefined> {
    const pod = this.byAddress.get(address);
    const port = await pod?.port;
    if (!pod || this.closed) return undefined;
    if (!pod.session || pod.session.closed || pod.session.destroyed)
      pod.session = connect(`http://127.0.0.1:${port}`).on('error', () => undefined);
    const stream = pod.session.request({ ':path': path });
    return new Promise((resolve) => {
      stream
        .on('response', (headers) =>
          resolve({ status: Number(headers[':status']), version: String(headers[VERSION_HEADER]) }),
        )
        .on('error', () => resolve(undefined))
        .on('close', () => resolve(undefined))
        .resume();
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    const servers = [...this.byAddress.values()];
    for (const { session } of servers) session?.destroy();
    await Promise.all(servers.map(({ server, port }) => port.then(() => closeServer(server))));
  }

  private start(pod: PodProcess): PodServer {
    const { world } = this;
    const sockets = new Set<Socket>();
    const closeAllConnections = (): void => sockets.forEach((socket) => socket.destroy());
    const server = Object.assign(createServer(), { closeAllConnections });
    server.on('stream', (stream) => {
      stream.on('error', () => undefined);
      world.clock.after(world.settings.requestTime, () => {
        if (stream.closed || stream.destroyed) return;
        const status = podStatus(world, pod.version, Math.random);
        const headers = { ':status': status, [VERSION_HEADER]: encodeURIComponent(pod.version) };
        stream.respond(headers, { endStream: true });
      });
    });
    server.on('connection', (socket: Socket) => {
      sockets.add(socket.once('close', () => sockets.delete(socket)));
      if (pod.state !== 'answering') socket.destroy();
    });
    return { server, port: listenOnLoopback(server) };
  }
}
