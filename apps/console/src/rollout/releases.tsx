import type { Timeline, TimelineEntry } from '@sluice/client';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { hrefOf } from '../route';
import { clock, dayAndClock, duration } from '../words';
import { Decision, decisionsIn, isSluices, Signed } from './decisions';
import { firstVersionOf, type RolloutRecord } from './use-record';

interface Replaying {
  /** The version that is replayed, if one is. */
  readonly at: number | undefined;
  readonly goTo: (version: number) => void;
}

export function Releases({ record, ...replaying }: Replaying & { record: RolloutRecord }): VNode {
  const { items = [], nextCursor, until } = record.releases.data ?? {};
  const { at = Infinity } = replaying;
  const inFocus = items.find((each) => each.startedAt && firstVersionOf(each) <= at);
  return (
    <Card title="Releases" aside={<a href={hrefOf('/audit', { ...record.id })}>Audit log</a>}>
      {items.length === 0 && <p class="muted">Nothing has been released yet.</p>}
      {until !== undefined && (
        <p class="muted small">Later releases are left out of this replay.</p>
      )}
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

function Release(props: Replaying & { release: Timeline; isInFocus: boolean }): VNode {
  const { release, isInFocus, ...replaying } = props;
  const { requestedAt, endedAt, drainMs, outcome, actor, reason } = release;
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? isInFocus;
  const toggle = (event: Event): void => {
    event.preventDefault();
    choose(!isOpen);
  };
  return (
    <details class="release" open={isOpen}>
      <summary onClick={toggle}>
        <strong>
          {outcome === 'rolledBack' && 'Back to '}
          {release.displayName}
        </strong>{' '}
        <Badge word={outcome} />{' '}
        <span class="muted small">
          revision {release.revision}, {dayAndClock(requestedAt)}
          {endedAt && `, took ${duration(Date.parse(endedAt) - Date.parse(requestedAt))}`}
          {drainMs !== undefined && `, drained in ${duration(drainMs)}`}
        </span>
        <Signed verb="Requested" actor={actor} reason={reason} />
        {decisionsIn(release.entries).map((decision) => (
          <Decision key={decision.entry.version} {...decision} />
        ))}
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
  const { version, evidence, drainMs } = entry;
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
        {entry.summary}
        {drainMs !== undefined && ` after ${duration(drainMs)}`}{' '}
        {!isSluices(entry) && <span class="muted small">by {entry.actor} </span>}
        {entry.compensation && <Badge word="compensation" />}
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
