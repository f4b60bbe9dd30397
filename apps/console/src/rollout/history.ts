import type { HistoryEntry, SluiceClient } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';

/** The whole history, of which only what follows the `known` entries is fetched. */
export async function extendHistory(
  client: Pick<SluiceClient, 'history'>,
  id: RolloutId,
  known: readonly HistoryEntry[],
): Promise<readonly HistoryEntry[]> {
  // The last is read again: after a restore, its version may be another event's or nobody's.
  const [kept, last] = [known.slice(0, -1), known.at(-1)];
  const fresh = [];
  for await (const entry of client.history(id, kept.length)) fresh.push(entry);
  return last && fresh[0]?.hash !== last.hash ? extendHistory(client, id, []) : [...kept, ...fresh];
}
