import { decodeEvent, requestIn } from '@sluice/domain';
import type { Past } from '@sluice/saga';

/**
 * Whoever has asked for a revision, or has retried it. An earlier request for the same template counts
 * too, or its author could approve it once a colleague had asked for it again.
 */
export function requestersOf({ archived, events }: Past, revision: number): readonly string[] {
  const requests = [
    ...archived.requests,
    ...events.flatMap((stored) => requestIn(decodeEvent(stored), stored.origin.actor) ?? []),
  ];
  const wanted = requests.find(({ number }) => number === revision)?.hash;
  return [...new Set(requests.filter(({ hash }) => hash === wanted).map(({ actor }) => actor))];
}
