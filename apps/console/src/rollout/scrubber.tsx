import type { HistoryEntry } from '@sluice/client';
import type { RolloutEvent } from '@sluice/domain';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { clock } from '../words';

interface Props {
  /** Oldest first, and never empty. */
  readonly history: readonly HistoryEntry[];
  readonly at: number | undefined;
  /** The server is away. */
  readonly isCut: boolean;
  readonly goTo: (version?: number) => void;
}

const KINDS = { release: 'Release', withdrawal: 'Withdrawal', drain: 'Drain' };

interface Mark {
  readonly version: number;
  readonly kind: keyof typeof KINDS;
}

/** One stop for each event, and a last one that is live. */
export function Scrubber({ history, at, isCut, goTo }: Props): VNode {
  const liveStop = (history.at(-1)?.version ?? 0) + 1;
  const stop = Math.min(at ?? liveStop, liveStop);
  const entry = history.find(({ version }) => version === at);
  const marks = useMemo(() => history.flatMap(markOf), [history]);
  const move = (to: number): void => goTo(to < liveStop ? to : undefined);
  const earlier = marks.findLast(({ version }) => version < stop)?.version ?? 1;
  const later = marks.find(({ version }) => version > stop)?.version ?? liveStop;
  const caption = entry && `${clock(entry.at)} ${entry.summary}`;
  return (
    <section class={`scrubber ${at ? 'past' : isCut ? 'warn' : 'good'}`} aria-label="History">
      <div class="state">
        <span class="badge">{at ? 'Replay' : isCut ? 'Offline' : 'Live'}</span>
        <span class="caption">{caption ?? 'Drag back to replay the history'}</span>
      </div>
      <div class="row">
        <button aria-label="Earlier mark" title="Earlier mark" onClick={() => move(earlier)}>
          ‹
        </button>
        <button aria-label="Later mark" title="Later mark" onClick={() => move(later)}>
          ›
        </button>
        <button
          class={at ? 'primary' : undefined}
          aria-disabled={!at}
          onClick={() => goTo(undefined)}
        >
          Back to live
        </button>
      </div>
      <div class="track">
        <Marks marks={marks} stops={liveStop} />
        <input
          type="range"
          aria-label="Moment"
          aria-valuetext={caption ?? 'Live'}
          min={1}
          max={liveStop}
          value={stop}
          onInput={(event) => move(event.currentTarget.valueAsNumber)}
        />
      </div>
      <div class="legend" aria-hidden="true">
        {Object.entries(KINDS).map(([kind, label]) => (
          <span key={kind}>
            <i class={`mark ${kind}`} /> {label}
          </span>
        ))}
      </div>
    </section>
  );
}

function Marks({ marks, stops }: { marks: readonly Mark[]; stops: number }): VNode {
  return (
    <div class="marks" aria-hidden="true">
      {marks.map(({ version, kind }) => (
        <i
          key={version}
          class={`mark ${kind}`}
          style={{ left: `${((version - 1) / (stops - 1)) * 100}%` }}
        />
      ))}
    </div>
  );
}

function markOf({ version, type, data }: HistoryEntry): Mark[] {
  const event = { ...(data as object), type } as RolloutEvent;
  switch (event.type) {
    case 'ReleaseStarted':
    case 'ReleasePromoted':
      return [{ version, kind: 'release' }];
    case 'ReleaseAborted':
    case 'ReleaseSuperseded':
      return [{ version, kind: 'withdrawal' }];
    case 'RevisionDrained':
      return [{ version, kind: 'drain' }];
    case 'TrafficSettled':
      return event.drained.length > 0 ? [{ version, kind: 'drain' }] : [];
    default:
      return [];
  }
}
