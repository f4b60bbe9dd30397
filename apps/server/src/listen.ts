import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { LISTEN_BACKLOG } from '@sluice/api';
import { once } from 'node:events';
import { createServer } from 'node:net';

export async function listen(
  app: Pick<NestFastifyApplication, 'listen'>,
  host: string,
  port: number,
): Promise<void> {
  try {
    await app.listen(port, await usableHost(host), LISTEN_BACKLOG);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw cause;
    throw new Error(`port ${port} is in use: choose another with --port or SLUICE_PORT`, { cause });
  }
}

/** `::` means every address of both families, and on a kernel with no IPv6 every IPv4 one. */
export async function usableHost(host: string): Promise<string> {
  return host === '::' && !(await hasIpv6()) ? '0.0.0.0' : host;
}

/** Asked apart, because Nest would log a first attempt that fails as an error. */
async function hasIpv6(): Promise<boolean> {
  const probe = createServer();
  try {
    await once(probe.listen(0, '::'), 'listening');
    return true;
  } catch {
    return false;
  } finally {
    probe.close();
  }
}
