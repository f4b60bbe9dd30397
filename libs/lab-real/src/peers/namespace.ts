import { messageOf } from '@sluice/util';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** EndpointSlices refuse loopback addresses, so the pods' range is made local where it can harm nothing. */
const SET_UP = 'ip link set lo up && ip route add local 198.18.0.0/15 dev lo && exec "$@"';

/** The arguments of `unshare` that run a command in a new network namespace, with no link out. */
export function inNamespace(command: readonly string[]): string[] {
  // Not as root in there, which Postgres would refuse.
  const user = process.getuid?.() === 0 ? [] : ['--user', '--map-current-user', '--keep-caps'];
  return [
    ...user,
    '--net',
    '/bin/sh',
    '-c',
    `PATH="$PATH:/usr/sbin:/sbin"; ${SET_UP}`,
    'sh',
    ...command,
  ];
}

export async function assertNamespaces(): Promise<void> {
  await promisify(execFile)('unshare', inNamespace(['true'])).catch((error: unknown) => {
    const cause = messageOf(error).trim().split('\n').at(-1);
    throw new Error(`real routers need a network namespace, made with unshare and ip: ${cause}`);
  });
}
