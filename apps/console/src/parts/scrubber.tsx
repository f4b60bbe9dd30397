import type { Moment, Outline } from '@sluice/client';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { dayAndClock } from '../words';

export interface Track {
  readonly version: number;
  readonly archivedThrough?: number | undefined;
  readonly marks: readonly Pick<Outline['marks'][number], 'version' | 'kind'>[];
}

interface Props {
  readonly outline: Track;
  /** A version or a time, as the address has it. */
  readonly at: string | undefined;
  /** That very moment, once it has come. */
  readonly moment: Pick<Moment, 'version' | 'at' | 'summary'> | undefined;
  readonly present: keyof typeof TONES;
  readonly goTo: (version?: number) => void;
}

const KINDS = { release: 'Release', withdrawal: 'Withdrawal', drain: 'Drain' };
const TONES = { Live: 'good', Offline: 'warn', Removed: 'plain' };
/** Marks that are closer than the track's width over this would lie on each other. */
const PLACES = 300;

/** One stop for each event, and a last one that is the present. */
export function Scrubber({ outline, at, moment, present, goTo }: Props): VNode {
  const { marks } = outline;
  const firstStop = (outline.archivedThrough ?? 0) + 1;
  const liveStop = outline.version + 1;
  const stop = Math.min(Number(at) || (moment?.version ?? liveStop), liveStop);
  const move = (to: number): void => goTo(to < liveStop ? to : undefined);
  const earlier = marks.findLast(({ version }) => version < stop)?.version ?? firstStop;
  const later = marks.find(({ version }) => version > stop)?.version ?? liveStop;
  const caption = moment ? `${dayAndClock(moment.at)}: ${moment.summary}` : at && `At ${at}`;
  return (
    <section class={`scrubber ${at ? 'past' : TONES[present]}`} aria-label="History">
      <div class="state">
        <span class="badge">{at ? 'Replay' : present}</span>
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
          {present === 'Removed' ? 'Back to the end' : 'Back to live'}
        </button>
      </div>
      <div class="track">
        {useMemo(
          () => (
            <Marks {...outline} />
          ),
          [outline],
        )}
        <input
          type="range"
          aria-label="Moment"
          aria-valuetext={caption ?? present}
          min={firstStop}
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

function Marks({ marks, version: last, archivedThrough = 0 }: Track): VNode {
  const shareOf = (version: number): number =>
    (version - 1 - archivedThrough) / (last - archivedThrough);
  const placeOf = (version: number): number => Math.round(shareOf(version) * PLACES);
  const apart = new Map(marks.map((mark) => [`${placeOf(mark.version)} ${mark.kind}`, mark]));
  return (
    <div class="marks" aria-hidden="true">
      {[...apart].map(([key, { version, kind }]) => (
        <i key={key} class={`mark ${kind}`} style={{ left: `${shareOf(version) * 100}%` }} />
      ))}
    </div>
  );
}
