import { podStatus, type PodProcess, type World } from '@sluice/lab-world';
import { createServer, type Server } from 'node:http';
import { VERSION_HEADER } from '../cluster/pod-servers';

/** Each pod listens on its own address while it answers, and refuses connections at any other time. */
export class PodListeners {
  private readonly open = new Map<string, Server[]>();

  constructor(private readonly world: World) {
    world.kubelet.onProcess((pod) =>
      pod.state === 'answering' ? this.listen(pod) : this.stop(pod.address),
    );
  }

  close(): void {
    for (const address of this.open.keys()) this.stop(address);
  }

  private listen({ name, address, version }: PodProcess): void {
    const { world } = this;
    const servers = this.portsOf(name).map((port) =>
      createServer({ keepAliveTimeout: 0 }, (_request, response) => {
        world.clock.after(world.settings.requestTime, () => {
          const headers = { [VERSION_HEADER]: encodeURIComponent(version), 'content-length': 0 };
          response.writeHead(podStatus(world, version, Math.random), headers).end();
        });
      }).listen(port, address),
    );
    this.open.set(address, servers);
  }

  private stop(address: string): void {
    for (const server of this.open.get(address) ?? []) server.close().closeAllConnections();
    this.open.delete(address);
  }

  /** A container need not declare the port that a Service names by its number. */
  private portsOf(name: string): number[] {
    const { mirror } = this.world;
    const declared = (mirror.get('Pod', name)?.spec.containers ?? [])
      .flatMap(({ ports = [] }) => ports as { containerPort: number }[])
      .map(({ containerPort }) => containerPort);
    const targeted = mirror
      .all('Service')
      .flatMap(({ spec }) => spec.ports ?? [])
      .flatMap(({ port, targetPort = port }) => (typeof targetPort === 'number' ? targetPort : []));
    return [...new Set([...declared, ...targeted])];
  }
}
