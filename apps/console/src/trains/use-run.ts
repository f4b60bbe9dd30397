import type { RunStatus, SluiceClient, TrainEntry, TrainStatus } from '@sluice/client';
import { useApi, type Query } from '../use-api';

/** A run, and the moment that it was read for. */
interface Shown {
  readonly run: RunStatus;
  readonly at?: string | undefined;
}

interface RunRecord {
  readonly shown: Query<Shown>;
  readonly history: Query<readonly TrainEntry[]>;
}

/** Live from the train's status, unless it is replayed or older than those that the status has. */
export function useRun(
  name: string,
  train: Query<TrainStatus>,
  number: number | undefined,
  at: string | undefined,
): RunRecord {
  const live = at ? undefined : train.data?.runs.find((run) => run.number === number);
  const wanted = live || !(train.data ?? train.error) ? undefined : number;
  const read = useApi(
    ['run', name, wanted, at],
    wanted === undefined
      ? undefined
      : async (client) => ({ run: await client.run(name, wanted, at), at }),
  );
  const history = useApi(
    ['run history', name, number, train.data?.version],
    number === undefined ? undefined : (client) => historyOf(client, name, number),
  );
  // While the slider moves, the moment before stays, under its own time. Another run's must not.
  const fits = read.data?.run.number === number && !!read.data?.at === !!at;
  return {
    shown: { ...read, data: live ? { run: live } : fits ? read.data : undefined },
    history: { ...history, data: history.data?.[0]?.run === number ? history.data : undefined },
  };
}

/** The last by a version or a time. */
export function entryAt(
  entries: readonly TrainEntry[],
  at: string | undefined,
): TrainEntry | undefined {
  if (at === undefined) return undefined;
  return entries.findLast((entry) =>
    /^\d+$/.test(at) ? entry.version <= Number(at) : Date.parse(entry.at) <= Date.parse(at),
  );
}

async function historyOf(client: SluiceClient, name: string, run: number): Promise<TrainEntry[]> {
  const entries = [];
  for await (const entry of client.trainHistory(name, run)) entries.push(entry);
  return entries;
}
