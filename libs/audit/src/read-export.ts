import { decodeRow, encodeBody, Verifier } from '@sluice/event-store';
import type { SealedRow, StoredEvent } from '@sluice/event-store';
import { z } from 'zod';

/** The fields that the hashes cover. The others are made from these, for people to read. */
const line = z.object({
  position: z.string().regex(/^\d{1,15}$/),
  stream: z.string(),
  version: z.int(),
  at: z.iso.datetime(),
  type: z.string(),
  schemaVersion: z.int(),
  data: z.unknown(),
  actor: z.string(),
  source: z.string(),
  reason: z.string().optional(),
  hash: z.string(),
  seal: z.string(),
});

/** The rows of the log, from the lines of an export in JSON Lines. Throws at one that is no event. */
export async function* readExport(
  file: string,
  lines: AsyncIterable<string> | Iterable<string>,
): AsyncGenerator<SealedRow> {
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
    const { position, stream, version, hash, seal, actor, source, reason } = data;
    const body = encodeBody(data, { actor, source, reason });
    yield { position, stream, version, hash, seal, body, at: String(Date.parse(data.at)) };
  }
  // This is what an export that failed leaves behind, and it must not pass as intact.
  if (isEmpty) throw new Error(`${file}: there is no event in it`);
}

/** One stream's events from an export, once they are known to be whole and as they were recorded. */
export async function streamIn(
  rows: AsyncIterable<SealedRow>,
  stream: string,
): Promise<readonly StoredEvent[]> {
  const verifier = new Verifier({ partial: true });
  const events: StoredEvent[] = [];
  for await (const row of rows) {
    if (row.stream !== stream) continue;
    verifier.take(row);
    events.push(decodeRow(row));
  }
  const [fault] = verifier.finish().faults;
  if (fault) throw new Error(`the export does not hold all of ${stream} as it was: ${fault}`);
  if (events.length === 0) throw new Error(`the export has no rollout ${stream}`);
  return events;
}

function jsonIn(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${place}: this is not JSON; the file must be an export in JSON Lines`);
  }
}
