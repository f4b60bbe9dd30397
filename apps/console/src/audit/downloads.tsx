import type { AuditFilter } from '@sluice/client';
import { useMutation } from '@tanstack/preact-query';
import type { VNode } from 'preact';
import { explain } from '../errors';
import { Notice } from '../parts/states';
import { useSession } from '../session';

const FORMATS = [
  ['jsonl', 'JSON Lines'],
  ['csv', 'CSV'],
] as const;

/** Long enough for the browser to have begun the download. */
const BLOB_KEPT_MS = 60_000;

export function Downloads({ filter }: { filter: AuditFilter }): VNode {
  const { client } = useSession();
  const { isPending, variables, error, mutate } = useMutation({
    // A plain link could not carry the token.
    async mutationFn(format: 'jsonl' | 'csv') {
      const response = await client.exportAudit({ ...filter, format });
      save(await response.blob(), `sluice-audit.${format}`);
    },
  });
  return (
    <div class="row">
      {error && <Notice tone="bad">Nothing was saved. {explain(error)}</Notice>}
      {FORMATS.map(([format, label]) => (
        <button key={format} onClick={() => isPending || mutate(format)}>
          {isPending && variables === format ? 'Downloading…' : `Download ${label}`}
        </button>
      ))}
    </div>
  );
}

function save(blob: Blob, download: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_KEPT_MS);
}
