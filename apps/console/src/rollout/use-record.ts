import type { Delivery, Outline, Page, SluiceClient, Timeline } from '@sluice/client';
import { useRef, useState } from 'preact/hooks';
import type { RolloutRef } from '../rollout-ref';
import { useApi, type Query } from '../use-api';

/** The newest releases of those that had been asked for by the version `until`, or of all. */
interface Releases extends Page<Timeline> {
  readonly until: number | undefined;
}

/** What the log says of a rollout. Each part fails alone, and none holds up the status. */
export interface RolloutRecord {
  readonly id: RolloutRef;
  readonly outline: Query<Outline>;
  /** They reach back to the moment that is shown. */
  readonly releases: Query<Releases>;
  readonly delivery: Query<readonly Delivery[]>;
  readonly showOlder: () => void;
}

const RELEASES_AT_A_TIME = 10;
/** Its start and its promotion. */
const MARKS_OF_A_RELEASE = 2;

interface Shown {
  /** Of the last event. The record is read again only when the stream has grown. */
  readonly version: number | undefined;
  readonly isReplay: boolean;
  /** The version that is replayed, once that is known. */
  readonly at: number | undefined;
}

export function useRecord(id: RolloutRef, { version, isReplay, at }: Shown): RolloutRecord {
  const [pages, setPages] = useState(1);
  const isKnown = version !== undefined;
  const outline = useApi(
    ['outline', id, version],
    isKnown ? (client) => client.outline(id) : undefined,
  );
  // Each call reads the whole history, so a link to a moment long ago does without the newest releases.
  const later =
    at === undefined
      ? undefined
      : outline.data?.marks.filter((mark) => mark.kind === 'release' && mark.version > at);
  const isLongAgo =
    later !== undefined && later.length > MARKS_OF_A_RELEASE * RELEASES_AT_A_TIME * pages;
  const wantsNewest = useRef(false);
  wantsNewest.current ||=
    isKnown && (!isReplay || !!outline.error || (later !== undefined && !isLongAgo));
  const newest = useApi(
    ['releases', id, version, pages, wantsNewest.current],
    wantsNewest.current ? (client) => releasesOf(client, id, pages) : undefined,
  );

  const isOlder = at !== undefined && (newest.data ? !reach(newest.data, at) : isLongAgo);
  // Up to the next mark and not to the moment, so that most moves of the slider need no new call.
  const until = isOlder
    ? (outline.data?.marks.find((mark) => mark.version > at)?.version ?? at)
    : undefined;
  const older = useApi(
    ['older releases', id, until, pages],
    until ? (client) => releasesOf(client, id, pages, until) : undefined,
  );
  const isReady = isOlder && !!older.data && (!older.isBehind || reach(older.data, at));

  const outcomes = newest.data?.items.map(({ revision, outcome }) => [revision, outcome]);
  const delivery = useApi(
    ['delivery', id, outcomes],
    outcomes && ((client) => client.delivery({ ...id, by: 'rollout' })),
  );
  const releases = isOlder ? { ...older, data: isReady ? older.data : undefined } : newest;
  return { id, outline, releases, delivery, showOlder: () => setPages(pages + 1) };
}

export function firstVersionOf({ entries }: Timeline): number {
  return entries[0]?.version ?? 0;
}

/** Whether they have the release that was in force at a version. */
function reach({ items, nextCursor, until = Infinity }: Releases, at: number): boolean {
  return (
    at <= until &&
    (!nextCursor || items.some((each) => each.startedAt && firstVersionOf(each) <= at))
  );
}

async function releasesOf(
  client: SluiceClient,
  id: RolloutRef,
  pages: number,
  until?: number,
  cursor?: string,
): Promise<Releases> {
  const page = await client.releases(id, {
    at: until?.toString(),
    limit: RELEASES_AT_A_TIME,
    cursor,
  });
  if (pages === 1 || !page.nextCursor) return { ...page, until };
  const older = await releasesOf(client, id, pages - 1, until, page.nextCursor);
  return { ...older, items: [...page.items, ...older.items] };
}
