import type { Timeline, TimelineEntry } from '@sluice/client';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { hrefOf } from '../route';
import { clock, dayAndClock, duration, tagOf } from '../words';
import type { RolloutRecord } from './use-record';

interface Replaying {
  /** The version that is replayed, if one is. */
  readonly at: number | undefined;
  readonly goTo: (version: number) => void;
}

export function Releases({ record, ...replaying }: Replaying & { record: RolloutRecord }): VNode {
  const { items = [], nextCursor } = record.releases.data ?? {};
  const { at = Infinity } = replaying;
  const inFocus = items.find(({ entries, startedAt }) => startedAt && firstOf(entries) <= at);
  return (
    <Card title="Releases" aside={<a href={hrefOf('/audit', { ...record.id })}>Audit log</a>}>
      {items.length === 0 && <p class="muted">Nothing has been released yet.</p>}
      <div>
        {items.map((release) => (
          <Release
            key={`${release.revision} ${release.requestedAt}`}
            release={release}
            isInFocus={release === inFocus}
            {...replaying}
          />
        ))}
      </div>
      {nextCursor && <button onClick={record.showOlder}>Show older releases</button>}
    </Card>
  );
}

function firstOf(entries: readonly TimelineEntry[]): number {
  return entries[0]?.version ?? 0;
}

function Release(props: Replaying & { release: Timeline; isInFocus: boolean }): VNode {
  const { release, isInFocus, ...replaying } = props;
  const { requestedAt, endedAt, reason } = release;
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? isInFocus;
  const toggle = (event: Event): void => {
    event.preventDefault();
    choose(!isOpen);
  };
  return (
    <details class="release" open={isOpen}>
      <summary onClick={toggle}>
        <strong>{tagOf(release)}</strong> <Badge word={release.outcome} />{' '}
        <span class="muted small">
          revision {release.revision}, by {release.actor}, {dayAndClock(requestedAt)}
          {endedAt && `, took ${duration(Date.parse(endedAt) - Date.parse(requestedAt))}`}
        </span>
        {reason && <q class="reason">{reason}</q>}
      </summary>
      {isOpen && (
        <ol class="timeline">
          {release.entries.map((entry) => (
            <Entry key={entry.version} entry={entry} {...replaying} />
          ))}
        </ol>
      )}
    </details>
  );
}

function Entry({ entry, at, goTo }: Replaying & { entry: TimelineEntry }): VNode {
  const { version, evidence } = entry;
  return (
    <li
      class={at !== undefined && version > at ? 'muted' : undefined}
      aria-current={version === at ? 'time' : undefined}
    >
      <button class="link" title="Replay this moment" onClick={() => goTo(version)}>
        {clock(entry.at)}
      </button>
      <span class="step muted small">{entry.step}</span>
      <div class="what">
        {entry.summary} {entry.compensation && <Badge word="compensation" />}
        {evidence !== undefined && (
          <details>
            <summary class="small">Evidence</summary>
            <pre>{JSON.stringify(evidence, null, 2)}</pre>
          </details>
        )}
      </div>
      <span class="took muted small">{entry.tookMs >= 50 && `+${duration(entry.tookMs)}`}</span>
    </li>
  );
}
