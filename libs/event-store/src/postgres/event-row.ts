import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import { CorruptStream } from '../errors';
import type { NewEvent, Origin, StoredEvent, StreamBase } from '../event-log';

/** A row of `sluice.events`. The driver gives a bigint as text. */
export interface EventRow {
  readonly position: string;
  readonly stream: string;
  readonly version: number;
  readonly at: string;
  readonly body: string;
  readonly hash: string;
}

type Body = NewEvent & { readonly origin: Origin };

/** Canonical JSON (RFC 8785). It escapes NUL and lone surrogates, so any text can be stored. */
export function encodeBody(event: NewEvent, origin: Origin): string {
  const { type, schemaVersion, data, happenedAt } = event;
  return String(canonicalize({ type, schemaVersion, data, happenedAt, origin } satisfies Body));
}

export function decodeRow({ position, stream, version, at, body, hash }: EventRow): StoredEvent {
  try {
    const stored = { stream, version, position: Number(position), at: Number(at), hash };
    const { happenedAt, ...event } = JSON.parse(body) as Body;
    return { ...event, ...stored, ...(happenedAt && { at: happenedAt, recordedAt: stored.at }) };
  } catch {
    throw new CorruptStream(stream, version, 'the event is not JSON');
  }
}

export interface Link {
  readonly version: number;
  readonly hash: string;
}

const digest = (...parts: readonly (string | number)[]): string =>
  createHash('sha256').update(parts.join('\n')).digest('hex');

// Both are as `sluice.append` takes them.

export function hashOf(previous: string, { stream, version, at, body }: EventRow): string {
  return digest(previous, stream, version, at, body);
}

export function sealOf(previous: string, { hash }: EventRow): string {
  return digest(previous, hash);
}

export function digestOfBase({ stream, version, hash, body }: StreamBase): string {
  return digest(stream, version, hash, body);
}

/** Checks that `rows` lead from `base` to `head`. */
export function verifyChain(
  stream: string,
  base: Link,
  rows: readonly EventRow[],
  head: Link,
): void {
  const missingAfter = ({ version }: Link): CorruptStream =>
    new CorruptStream(stream, version + 1, 'the event is missing');
  let last = base;
  for (const row of rows) {
    if (row.version !== last.version + 1) throw missingAfter(last);
    if (hashOf(last.hash, row) !== row.hash) {
      throw new CorruptStream(stream, row.version, 'the event does not match its hash');
    }
    last = row;
  }
  if (last.version < head.version) throw missingAfter(last);
  if (last.hash !== head.hash) {
    throw new CorruptStream(stream, last.version, "the event is not the stream's recorded head");
  }
}
