import {
  decodeRow,
  encodeBody,
  Verifier,
  type SealedRow,
  type StoredEvent,
} from '@sluice/event-store';
import { z } from 'zod';

/** The fields that the hashes cover. The others are made from these, for people to read. */
const line = z.object({
  position: z.string().regex(/^\d{1,15}$/),
  stream: z.string(),
  version: z.int(),
  at: z.iso.datetime(),
  recordedAt: z.iso.datetime().optional(),
  type: z.string(),
  schemaVersion: z.int(),
  data: z.unknown(),
  actor: z.string(),
  source: z.string(),
  reason: z.string().optional(),
  hash: z.string(),
  seal: z.string(),
  masked: z.boolean().optional(),
});

/** A masked row has no hashes, so it cannot be verified. */
export type ExportedRow = SealedRow & {
  readonly masked?: boolean;
  readonly file?: string | undefined;
};

/** The rows of the log, from the lines of an export in JSON Lines. Throws at one that is no event. */
export async function* readExport(
  file: string,
  lines: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<ExportedRow> {
  let number = 0;
  let isEmpty = true;
  for await (const text of lines) {
    number++;
    // This takes off a BOM too.
    if (!text.trim()) continue;
    isEmpty = false;
    const { data, error } = line.safeParse(jsonIn(text.trim(), `${file}:${number}`));
    if (!data) {
      const [{ path, message } = { path: [], message: '' }] = error.issues;
      throw new Error(`${file}:${number}: ${path.join('.') || 'the line'}: ${message}`);
    }
    const { position, stream, version, hash, seal, masked, actor, source, reason } = data;
    const { at, recordedAt } = data;
    const happenedAt = recordedAt === undefined ? undefined : Date.parse(at);
    const body = encodeBody({ ...data, happenedAt }, { actor, source, reason });
    yield {
      position,
      stream,
      version,
      hash,
      seal,
      masked,
      body,
      at: String(Date.parse(recordedAt ?? at)),
    };
  }
  // This is what an export that failed leaves behind, and it must not pass as intact.
  if (isEmpty) throw new Error(`${file}: there is no event in it`);
}

/** One stream's events from an export, once they are known to be whole and, unless masked, unedited. */
export async function streamIn(
  rows: AsyncIterable<ExportedRow>,
  stream: string,
): Promise<{ events: readonly StoredEvent[]; isMasked: boolean }> {
  const verifier = new Verifier({ partial: true });
  const events: StoredEvent[] = [];
  let isMasked = false;
  for await (const row of rows) {
    if (row.stream !== stream) continue;
    isMasked ||= row.masked === true;
    verifier.take(row);
    events.push(decodeRow(row));
  }
  const gap = events.findIndex(({ version }, index) => version !== index + 1) + 1;
  const [fault] = isMasked ? [gap && `version ${gap} is missing`] : verifier.finish().faults;
  const isCut = events.some(({ version }, index) => version > index + 1);
  const hint = isCut ? '. If events have been archived, give every archive with --archive' : '';
  if (fault)
    throw new Error(`the export does not hold all of ${stream} as it was: ${fault}${hint}`);
  if (events.length === 0) throw new Error(`the export has no rollout ${stream}`);
  return { events, isMasked };
}

function jsonIn(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${place}: this is not JSON; the file must be an export in JSON Lines`);
  }
}
