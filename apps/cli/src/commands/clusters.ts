import type { Command } from 'commander';
import { connect, remoteVerb, type RemoteFlags } from '../remote';
import { printList, table } from '../terminal';

export function registerClusters(program: Command): void {
  const verb = remoteVerb(program, 'clusters', 'list the clusters in which you have a role').action(
    async () => {
      const flags = verb.optsWithGlobals<RemoteFlags>();
      const items = await connect(flags).clusters();
      const rows = items.map(({ name, namespaces }) => [name, namespaces?.join(', ') ?? '*']);
      const view = (): readonly string[] => table([['NAME', 'NAMESPACES'], ...rows]);
      return printList(flags, items, view, 'You have a role in no cluster.');
    },
  );
}
