import type { AuditEntry } from '@sluice/client';
import { formatNamespace, TRAIN_STREAMS } from '@sluice/domain';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge';
import { rolloutHref } from '../rollout-ref';
import { hrefOf, type Params } from '../route';
import { useEveryCluster } from '../session';
import { trainHref } from '../trains/address';
import { clock, day } from '../words';

export function AuditTable({ entries }: { entries: readonly AuditEntry[] }): VNode {
  return (
    <div class="card flush">
      <table class="list audit" aria-label="Events, newest first">
        <thead>
          <tr>
            <th scope="col">Time</th>
            <th scope="col">Rollout</th>
            <th scope="col">Event</th>
            <th scope="col">Actor</th>
          </tr>
        </thead>
        <tbody>
          {entries.map((entry) => (
            <Row key={entry.position} entry={entry} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ entry }: { entry: AuditEntry }): VNode {
  const { at, cluster, namespace, name, version, stream, type, reason } = entry;
  // A denial, for one, is kept in a stream of its own, whose versions are not the rollout's.
  const moment = stream.startsWith('@') ? at : String(version);
  const train = stream.startsWith(TRAIN_STREAMS) && stream.slice(TRAIN_STREAMS.length);
  const everyCluster = useEveryCluster();
  return (
    <tr>
      <td>
        <time dateTime={at} title={at}>
          {clock(at)}
          <div class="muted small">{day(at)}</div>
        </time>
      </td>
      <td>
        {namespace && name && (
          <a href={rolloutHref({ ...entry, namespace, name }, { at: moment })}>{name}</a>
        )}
        {train && <a href={trainHref(train, runMomentOf(entry))}>{train}</a>}
        <div class="muted small">
          {train ? 'train' : namespace && formatNamespace({ cluster, namespace })}
        </div>
      </td>
      <td>
        {entry.summary} {entry.compensation && <Badge word="compensation" />}
        {['CommandRefused', 'CommandDenied'].includes(type) && <Badge word="refused" />}
        {reason && <q class="reason">{reason}</q>}
        <div class="muted small">{[type, ...entry.images].join(' · ')}</div>
      </td>
      <td>
        <a
          class="actor"
          title="All events by this actor"
          href={hrefOf('/audit', { cluster: everyCluster, actor: entry.actor })}
        >
          {entry.actor}
        </a>
        <div class="muted small">{entry.source}</div>
      </td>
    </tr>
  );
}

/** An event such as an apply is of no run, and leads to the train as it is now. */
function runMomentOf({ data, version }: AuditEntry): Params | undefined {
  const { run } = (data ?? {}) as { run?: unknown };
  return typeof run === 'number' ? { run: String(run), at: String(version) } : undefined;
}
