import { decodeEvent, type Hash } from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';

/**
 * Whoever has asked for a revision, or has retried it. An earlier request for the same template counts
 * too, or its author could approve it once a colleague had asked for it again.
 */
export function requestersOf(events: readonly StoredEvent[], revision: number): readonly string[] {
  const requests = events.flatMap((stored): { hash: Hash; number?: number; actor: string }[] => {
    const [event, { actor }] = [decodeEvent(stored), stored.origin];
    if (event.type === 'RevisionRequested') return [{ ...event.revision, actor }];
    return event.type === 'RetryRequested' ? [{ hash: event.revision, actor }] : [];
  });
  const wanted = requests.find(({ number }) => number === revision)?.hash;
  return [...new Set(requests.filter(({ hash }) => hash === wanted).map(({ actor }) => actor))];
}
