import type { AuditFilter } from '@sluice/client';
import { useMutation, type UseMutationResult } from '@tanstack/preact-query';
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

export type Format = (typeof FORMATS)[number][0];
type Download = UseMutationResult<void, Error, AuditFilter & { readonly format: Format }>;

export function useDownload(): Download {
  const { client } = useSession();
  return useMutation({
    // A plain link could not carry the token.
    async mutationFn(request) {
      const response = await client.exportAudit(request);
      save(await response.blob(), `sluice-audit.${request.format}`);
    },
  });
}

/** Undefined for any other button. */
export function formatOf(button: HTMLElement | null): Format | undefined {
  return FORMATS.find(([format]) => format === button?.getAttribute('value'))?.[0];
}

export function Downloads({
  download: { isPending, variables, error },
}: {
  download: Download;
}): VNode {
  return (
    <div class="row downloads">
      {FORMATS.map(([format, label]) => (
        <button key={format} value={format}>
          {isPending && variables.format === format ? 'Downloading…' : `Download ${label}`}
        </button>
      ))}
      {error && <Notice tone="bad">Nothing was saved. {explain(error)}</Notice>}
    </div>
  );
}

function save(blob: Blob, download: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_KEPT_MS);
}
