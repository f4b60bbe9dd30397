// What an installation keeps on the cluster, where a restore of its database cannot reach it.
// It has no secret: a token's id opens nothing, and `audit verify` shows the head to any role.
import type { Token } from '@sluice/client';
import { HEAD, type LogEnd } from '@sluice/event-store';
import { z } from 'zod';

/** About 600 kB, of the 1 MiB that a ConfigMap may have. */
export const MOST_REVOKED = 20_000;
const ACKNOWLEDGEMENTS_KEPT = 20;
/** A database whose clock is behind would put back what one whose clock is ahead has dropped. */
const KEPT_PAST_EXPIRY_MS = 86_400_000;

const time = z.int().min(0).max(8e15);
const end = z.object({ head: z.string().regex(HEAD), at: time });

const schema = z.object({
  format: z.literal(1),
  /** The log's last event, as of `movedAt`. */
  end,
  movedAt: time,
  /** When each revoked token would have expired, by its id. */
  revoked: z.record(z.string(), time),
  /** The ends that an admin has given up, oldest first. */
  acknowledged: z.array(z.object({ lost: end, actor: z.string(), at: time })),
});

export type InstallationRecord = z.output<typeof schema>;

/** Undefined if it is no record in a format that this version knows. */
export function parseRecord(text: string): InstallationRecord | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/**
 * What the record should now say, or undefined if that is no news. Its end moves only along the log
 * that it came from, and no revocation is taken back. So a restored log, an empty one or another
 * installation's cannot erase it, and two of them have nothing to write back and forth.
 */
export function nextRecord(
  record: InstallationRecord | undefined,
  { head, at, now, hasHead }: LogEnd,
  tokens: readonly Pick<Token, 'id' | 'revoked' | 'expiresAt'>[],
  moveEveryMs: number,
): InstallationRecord | undefined {
  const kept = Object.entries(record?.revoked ?? {}).filter(
    ([, expiresAt]) => expiresAt + KEPT_PAST_EXPIRY_MS > now,
  );
  // When it is full the newcomers wait, or a flood of revocations could push an older one out.
  const fresh = tokens
    .filter(({ id, revoked, expiresAt }) => revoked && expiresAt > now && !record?.revoked[id])
    .slice(0, Math.max(0, MOST_REVOKED - kept.length))
    .map(({ id, expiresAt }) => [id, expiresAt] as const);
  const revoked = Object.fromEntries([...kept, ...fresh]);
  const moved = { end: { head, at }, movedAt: now };
  if (!record)
    return head === '0:' ? undefined : { format: 1, ...moved, revoked, acknowledged: [] };

  const mayMove = hasHead && head !== record.end.head;
  const isDue = mayMove && Math.abs(now - record.movedAt) >= moveEveryMs;
  return isDue || fresh.length > 0 ? { ...record, ...(mayMove && moved), revoked } : undefined;
}

/** The record begins again at the log's end, and remembers where it was. */
export function acknowledged(
  record: InstallationRecord,
  { head, at, now }: LogEnd,
  actor: string,
): InstallationRecord {
  const all = [...record.acknowledged, { lost: record.end, actor, at: now }];
  const latest = all.slice(-ACKNOWLEDGEMENTS_KEPT);
  return { ...record, end: { head, at }, movedAt: now, acknowledged: latest };
}
