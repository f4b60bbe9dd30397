import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ControlPlane } from '../cluster/control-plane';
import { closeServer, listenOnLoopback, makeTempFolder } from '../cluster/processes';

/** A write on its way to the API server. */
export interface Write {
  readonly path: string;
  readonly body: string;
  /** Sends it on, once, whether or not its sender still waits. Resolves to the HTTP status. */
  deliver(): Promise<number>;
}

export interface KubeTap {
  /** Leads through the tap. */
  readonly kubeconfig: string;
  close(): Promise<void>;
}

/**
 * Stands between one server and the lab's API server, so that a test can strike at an exact write.
 * The sender gets no reply until `onWrite` has resolved. `direct` is its usual kubeconfig.
 */
export async function tapKubernetes(
  plane: ControlPlane,
  direct: string,
  onWrite: (write: Write) => Promise<void>,
): Promise<KubeTap> {
  const tls = plane.loopbackTls();
  const agent = new Agent({ keepAlive: true, ca: tls.cert });

  async function relay(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url: path = '/', headers } = message;
    const body = await text(message);
    let replied: Promise<[IncomingMessage]> | undefined;
    const send = async (): Promise<IncomingMessage> => {
      replied ??= once(
        request(plane.server, { method, path, headers, agent })
          .on('error', () => response.destroy())
          .end(body),
        'response',
      ) as Promise<[IncomingMessage]>;
      return (await replied)[0];
    };
    const deliver = async (): Promise<number> => (await send()).statusCode ?? 0;
    if (method !== 'GET') await onWrite({ path, body, deliver });
    const reply = await send();
    await pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.headers));
  }

  const server = createServer({ ...tls, keepAliveTimeout: 0 }, (message, response) => {
    relay(message, response).catch(() => response.destroy());
  });
  const address = `https://127.0.0.1:${await listenOnLoopback(server)}`;
  const folder = makeTempFolder('sluice-tap');
  const kubeconfig = join(folder.path, 'kubeconfig');
  writeFileSync(kubeconfig, readFileSync(direct, 'utf8').replace(plane.server, address));
  return {
    kubeconfig,
    async close() {
      await closeServer(server);
      agent.destroy();
      folder.remove();
    },
  };
}
