import type { Delivery, HistoryEntry, Page, SluiceClient, Timeline } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { useState } from 'preact/hooks';
import { useQuery, type Query } from '../use-query';
import { extendHistory } from './history';

/** What the log says of a rollout. Each part fails alone, and none holds up the status. */
export interface RolloutRecord {
  readonly id: RolloutId;
  readonly history: Query<readonly HistoryEntry[] | undefined>;
  readonly releases: Query<Page<Timeline> | undefined>;
  readonly delivery: Query<readonly Delivery[] | undefined>;
  readonly showOlder: () => void;
}

const RELEASES_AT_A_TIME = 10;

/** It is read again only when the stream has grown to a new `version`. */
export function useRecord(id: RolloutId, version: number | undefined): RolloutRecord {
  const [pages, setPages] = useState(1);
  const onceKnown =
    <Data>(load: (client: SluiceClient) => Promise<Data>) =>
    async (client: SluiceClient): Promise<Data | undefined> =>
      version === undefined ? undefined : load(client);
  const history: RolloutRecord['history'] = useQuery(
    onceKnown((client) => extendHistory(client, id, history.data ?? [])),
    [version],
  );
  const releases = useQuery(
    onceKnown((client) => releasesOf(client, id, pages)),
    [version, pages],
  );
  const outcomes = releases.data?.items.map(({ outcome }) => outcome);
  const delivery = useQuery(
    async (client) => outcomes && client.delivery({ ...id, by: 'rollout' }),
    [outcomes],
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
