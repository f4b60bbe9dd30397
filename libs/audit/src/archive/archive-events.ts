// How the log records its own archiving. These events are stored for ever, as a rollout's are.
import { CorruptStream, HEAD, type EventLog, type StoredEvent } from '@sluice/event-store';
import { z } from 'zod';

export const ARCHIVES = '@archive';

/** A file holds every event in a range of positions. It is recorded before any event is deleted. */
const logArchived = z.object({
  file: z.string(),
  sha256: z.string(),
  events: z.int(),
  /** The position of its first event. */
  from: z.int(),
  /** The position and the seal of its last, and that event's time. */
  head: z.string().regex(HEAD),
  until: z.int(),
});

/** The deleting is over. The seals cannot vouch for what it has left in the range, so these digests do. */
const logPruned = z.object({ eventsDigest: z.string(), basesDigest: z.string() });

export type LogArchived = z.output<typeof logArchived>;
export type LogPruned = z.output<typeof logPruned>;

export interface Archive extends LogArchived {
  readonly through: number;
  readonly actor: string;
  readonly at: number;
  /** Absent while events are being deleted, or if that was interrupted. */
  readonly pruned?: LogPruned;
}

/** Oldest first. Throws `CorruptStream`. */
export function archivesIn(events: readonly StoredEvent[]): readonly Archive[] {
  const archives: Archive[] = [];
  for (const { type, schemaVersion, data, version, origin, at } of events) {
    const archived = type === 'LogArchived' && logArchived.safeParse(data).data;
    const pruned = type === 'LogPruned' && logPruned.safeParse(data).data;
    const last = pruned && archives.pop();
    if (schemaVersion !== 1 || !(archived || last))
      throw new CorruptStream(ARCHIVES, version, `this Sluice cannot read its ${type}`);
    if (archived)
      archives.push({ ...archived, through: parseInt(archived.head), actor: origin.actor, at });
    if (last) archives.push({ ...last, pruned });
  }
  return archives;
}

/** None if their stream is corrupt, which `verify` then reports with all that is missing. */
export async function archivesOf(log: Pick<EventLog, 'read'>): Promise<readonly Archive[]> {
  try {
    return archivesIn((await log.read(ARCHIVES, 0)).events);
  } catch (error) {
    if (error instanceof CorruptStream) return [];
    throw error;
  }
}
