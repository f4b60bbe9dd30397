import type { AuditFilter } from '@sluice/client';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { asError, explain } from '../errors';
import { Notice } from '../parts/states';
import { endsSession, useSession } from '../session';

const FORMATS = [
  ['jsonl', 'JSON Lines'],
  ['csv', 'CSV'],
] as const;

/** Long enough for the browser to have begun the download. */
const BLOB_KEPT_MS = 60_000;

export function Downloads({ filter }: { filter: AuditFilter }): VNode {
  const { client, signOut } = useSession();
  const [{ busy, error }, setState] = useState<{ busy?: string; error?: Error }>({});

  // A plain link could not carry the token.
  async function download(format: 'jsonl' | 'csv'): Promise<void> {
    if (busy) return;
    setState({ busy: format });
    try {
      const response = await client.exportAudit({ ...filter, format });
      save(await response.blob(), `sluice-audit.${format}`);
      setState({});
    } catch (thrown) {
      if (endsSession(thrown)) signOut(thrown);
      setState({ error: asError(thrown) });
    }
  }

  return (
    <div class="row">
      {error && <Notice tone="bad">Nothing was saved. {explain(error)}</Notice>}
      {FORMATS.map(([format, label]) => (
        <button key={format} onClick={() => void download(format)}>
          {busy === format ? 'Downloading…' : `Download ${label}`}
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
