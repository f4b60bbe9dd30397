import type { RunStatus, TrainEntry, TrainStatus } from '@sluice/client';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { Scrubber, type Track } from '../parts/scrubber';
import { clock, dayAndClock, listed } from '../words';
import { trainHref } from './address';

interface Replaying {
  readonly entries: readonly TrainEntry[];
  /** The last one by the moment that is replayed. */
  readonly current: TrainEntry | undefined;
  readonly goTo: (version?: number) => void;
}

const MARKS: Readonly<Record<string, Track['marks'][number]['kind']>> = {
  StageStarted: 'release',
  RunStopped: 'withdrawal',
  MemberWithdrawn: 'drain',
  MemberRolledBack: 'drain',
};

export function Runs({
  train,
  shown,
}: {
  train: TrainStatus;
  shown: RunStatus | undefined;
}): VNode {
  return (
    <Card title="Runs">
      {train.runs.length === 0 && <p class="muted">It has not run yet.</p>}
      <ol class="revisions">
        {train.runs.map(({ number, phase, images, by, requestedAt }) => (
          <li key={number}>
            <p class="row">
              <a
                href={trainHref(train.name, { run: String(number) })}
                aria-current={number === shown?.number}
              >
                Run {number}
              </a>
              <Badge word={phase} />
            </p>
            <code>{listed(images)}</code>
            <span class="muted small">
              {dayAndClock(requestedAt)}, by {by}
            </span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function Timeline({ entries, current, goTo }: Replaying): VNode {
  return (
    <Card title="Timeline">
      <ol class="timeline of-run">
        {entries.map(({ version, at, summary, actor, source, reason }) => (
          <li
            key={version}
            class={current && version > current.version ? 'muted' : undefined}
            aria-current={version === current?.version ? 'time' : undefined}
          >
            <button class="link" title={`Replay ${dayAndClock(at)}`} onClick={() => goTo(version)}>
              {clock(at)}
            </button>
            <div>
              {summary} {source !== 'saga' && <span class="muted small">by {actor}</span>}
              {reason && <q class="reason">{reason}</q>}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}

/** A train's runs share its versions, so the slider counts this run's events instead. */
export function RunScrubber({
  entries,
  current,
  goTo,
  isOffline,
}: Replaying & { isOffline: boolean }): VNode {
  const outline = useMemo(
    () => ({
      version: entries.length,
      marks: entries.flatMap(({ type }, index) => {
        const kind = MARKS[type];
        return kind ? { kind, version: index + 1 } : [];
      }),
    }),
    [entries],
  );
  const moment = current && { ...current, version: entries.indexOf(current) + 1 };
  return (
    <Scrubber
      outline={outline}
      at={moment?.version.toString()}
      moment={moment}
      present={isOffline ? 'Offline' : 'Live'}
      goTo={(stop) => goTo(stop && entries[stop - 1]?.version)}
    />
  );
}
