import { createServer, type Server } from 'node:http';
import { podStatus } from '../stand-ins/calls';
import type { PodProcess } from '../stand-ins/kubelet';
import type { World } from '../stand-ins/world';
import { entry } from '../support/json';
import { closeServer, listenOnLoopback } from './processes';

export const VERSION_HEADER = 'lab-version';

/**
 * An HTTP server on loopback for each pod. One that is not answering resets its connections, but
 * keeps its port, so that a late request cannot reach whoever would take that port next.
 */
export class PodServers {
  private readonly byAddress = new Map<string, { server: Server; port: Promise<number> }>();

  constructor(private readonly world: World) {
    const follow = (pod: PodProcess): void => {
      const { server } = entry(this.byAddress, pod.address, () => this.start(pod));
      if (pod.state !== 'answering') server.closeAllConnections();
    };
    world.kubelet.everRan().forEach(follow);
    world.kubelet.onProcess(follow);
  }

  /** Undefined if no pod has ever had this address. */
  portOf(address: string): Promise<number> | undefined {
    return this.byAddress.get(address)?.port;
  }

  async close(): Promise<void> {
    const servers = [...this.byAddress.values()];
    await Promise.all(servers.map(({ server, port }) => port.then(() => closeServer(server))));
  }

  private start(pod: PodProcess): { server: Server; port: Promise<number> } {
    const { world } = this;
    const server = createServer({ keepAliveTimeout: 0 }, (_request, response) => {
      world.clock.after(world.settings.requestTime, () => {
        const headers = { [VERSION_HEADER]: encodeURIComponent(pod.version), 'content-length': 0 };
        response.writeHead(podStatus(world, pod.version, Math.random), headers).end();
      });
    });
    server.on('connection', (socket) => pod.state !== 'answering' && socket.resetAndDestroy());
    return { server, port: listenOnLoopback(server) };
  }
}
