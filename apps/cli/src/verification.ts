// What `audit verify` checks: the server's log or an export, either with or without the archives.
import type { RowSource } from '@sluice/audit';
import type { Verification } from '@sluice/client';
import { EVERY_CLUSTER } from '@sluice/domain';
import { archiveFiles, exportFile, MASKED_EXPORT, serverExport } from './export-file';
import { connect, type RemoteFlags } from './remote';

export interface VerifyFlags extends RemoteFlags {
  readonly head?: string;
  readonly filename?: string;
  readonly archive?: readonly string[];
  readonly partial?: boolean;
}

export async function verification(flags: VerifyFlags): Promise<Verification> {
  const { head, filename, archive, partial } = flags;
  if (partial && (head || archive || !filename))
    throw new Error('--partial needs -f, and cannot take --head or --archive');
  if (!filename && !archive) return connect(flags).verifyAudit(head);
  const { HEAD } = await import('@sluice/event-store');
  if (head !== undefined && !HEAD.test(head))
    throw new Error('--head must be the head that an earlier check gave');
  const files = archiveFiles(archive).map(unmasked);
  return filename ? ofExport(files, filename, flags) : ofServer(files, flags);
}

async function ofExport(
  files: readonly RowSource[],
  filename: string,
  { head, partial }: VerifyFlags,
): Promise<Verification> {
  const { verifyRest, verifyWhole } = await import('@sluice/audit');
  const rest = unmasked(exportFile(filename));
  const { archives, ...whole } = await verifyWhole(files, rest, { head, partial });
  // Only its end says how far it is archived, so it is read again. Standard input cannot be.
  const isRest = !whole.intact && archives.length > 0 && files.length === 0;
  return isRest && filename !== '-' ? verifyRest(rest, archives, head) : { ...whole, notes: [] };
}

async function ofServer(files: readonly RowSource[], flags: VerifyFlags): Promise<Verification> {
  const { verifyWhole } = await import('@sluice/audit');
  const client = connect(flags);
  // Only the server can compare its log with the record. A saved head may be in an archive.
  const stored = await client.verifyAudit(flags.head && '0:');
  const rest = serverExport(() => client.exportAudit({ cluster: EVERY_CLUSTER, format: 'jsonl' }));
  const { archives, ...whole } = await verifyWhole(files, unmasked(rest), {
    head: flags.head ?? stored.head,
  });
  const faults = [...stored.faults, ...whole.faults];
  return { ...whole, intact: faults.length === 0, faults, notes: stored.notes };
}

function unmasked(source: RowSource): RowSource {
  return {
    name: source.name,
    async *rows() {
      for await (const row of source.rows()) {
        if (row.masked) throw new Error(`${MASKED_EXPORT}: ask an admin for one`);
        yield row;
      }
    },
  };
}
