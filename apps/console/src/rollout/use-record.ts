import type { Delivery, HistoryEntry, Page, SluiceClient, Timeline } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { useState } from 'preact/hooks';
import { useApi, type Query } from '../use-api';
import { extendHistory } from './history';

/** What the log says of a rollout. Each part fails alone, and none holds up the status. */
export interface RolloutRecord {
  readonly id: RolloutId;
  readonly history: Query<readonly HistoryEntry[]>;
  readonly releases: Query<Page<Timeline>>;
  readonly delivery: Query<readonly Delivery[]>;
  readonly showOlder: () => void;
}

const RELEASES_AT_A_TIME = 10;

/** It is read again only when the stream has grown to a new `version`. */
export function useRecord(id: RolloutId, version: number | undefined): RolloutRecord {
  const [pages, setPages] = useState(1);
  const isKnown = version !== undefined;
  const history: RolloutRecord['history'] = useApi(
    ['history', id, version],
    isKnown ? (client) => extendHistory(client, id, history.data ?? []) : undefined,
  );
  const releases = useApi(
    ['releases', id, version, pages],
    isKnown ? (client) => releasesOf(client, id, pages) : undefined,
  );
  const outcomes = releases.data?.items.map(({ outcome }) => outcome);
  const delivery = useApi(
    ['delivery', id, outcomes],
    outcomes && ((client) => client.delivery({ ...id, by: 'rollout' })),
  );
  return { id, history, releases, delivery, showOlder: () => setPages(pages + 1) };
}

async function releasesOf(
  client: SluiceClient,
  id: RolloutId,
  pages: number,
  cursor?: string,
): Promise<Page<Timeline>> {
  const page = await client.releases(id, { limit: RELEASES_AT_A_TIME, cursor });
  if (pages === 1 || !page.nextCursor) return page;
  const older = await releasesOf(client, id, pages - 1, page.nextCursor);
  return { ...older, items: [...page.items, ...older.items] };
}
