// What is kept of one release. However long it flaps, it stays within these bounds.
import type { BlindSpot, ShadowRelease, ShadowWindow } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';

export const MOST = { windows: 50, blindSpots: 20, timeline: 200, spans: 100, text: 300 } as const;

type Span = readonly [from: number, to: number];

export interface ReleaseRecord extends RolloutId, Omit<ShadowRelease, 'verdict' | 'seconds'> {
  readonly template: string;
  /** It was over, or was the Rollout's first, when shadow mode came to it. */
  readonly isBaseline: boolean;
  /** The time in any window, with overlaps counted once. The oldest spans are added up. */
  readonly exposure: { readonly earlierMs: number; readonly spans: readonly Span[] };
}

export function newRecord(
  given: Pick<ReleaseRecord, keyof RolloutId | 'template' | 'startedAt' | 'isBaseline'>,
): ReleaseRecord {
  return {
    ...given,
    revision: '',
    images: [],
    outcome: 'running',
    windows: [],
    blindSpots: [],
    timeline: [],
    limits: [],
    isTruncated: false,
    exposure: { earlierMs: 0, spans: [] },
  };
}

const cut = (text: string): string => text.slice(0, MOST.text);

export function withWindow(record: ReleaseRecord, window: ShadowWindow): ReleaseRecord {
  const isSame = ({ kind, backend, via, from }: ShadowWindow): boolean =>
    kind === window.kind &&
    backend === window.backend &&
    via === window.via &&
    from === window.from;
  const windows = [
    ...record.windows.filter((each) => !isSame(each)),
    { ...window, evidence: window.evidence.map(cut) },
  ].sort((a, b) => a.from - b.from);

  const { earlierMs, spans } = record.exposure;
  const touches = ([from, to]: Span): boolean => from <= window.to && to >= window.from;
  const ends = [window.from, window.to, ...spans.filter(touches).flat()];
  const joined = [
    ...spans.filter((span) => !touches(span)),
    [Math.min(...ends), Math.max(...ends)] as const,
  ].sort(([a], [b]) => a - b);
  const earlier = joined.splice(0, joined.length - MOST.spans);
  return {
    ...record,
    windows: windows.slice(0, MOST.windows),
    exposure: { earlierMs: earlierMs + lengthOf(earlier), spans: joined },
    isTruncated: record.isTruncated || windows.length > MOST.windows,
  };
}

export function withBlindSpot(record: ReleaseRecord, given: BlindSpot): ReleaseRecord {
  const spot = { ...given, reason: cut(given.reason) };
  const spots = [...record.blindSpots];
  const index = spots.findLastIndex(
    ({ source, reason, to }) => source === spot.source && reason === spot.reason && to >= spot.from,
  );
  const known = spots[index];
  if (known) spots[index] = { ...known, to: Math.max(known.to, spot.to) };
  else spots.push(spot);
  const isTruncated = record.isTruncated || spots.length > MOST.blindSpots;
  return { ...record, blindSpots: spots.slice(0, MOST.blindSpots), isTruncated };
}

export function withEntry(
  record: ReleaseRecord,
  entry: ShadowRelease['timeline'][number],
): ReleaseRecord {
  if (record.timeline.length < MOST.timeline)
    return { ...record, timeline: [...record.timeline, { ...entry, text: cut(entry.text) }] };
  return record.isTruncated ? record : { ...record, isTruncated: true };
}

const lengthOf = (spans: readonly Span[]): number =>
  spans.reduce((sum, [from, to]) => sum + to - from, 0);

export function releaseOf(record: ReleaseRecord): ShadowRelease {
  const { cluster, namespace, name, template, isBaseline, exposure, ...release } = record;
  const seconds = Math.round((exposure.earlierMs + lengthOf(exposure.spans)) / 100) / 10;
  return { ...release, seconds, verdict: verdictOf(record) };
}

function verdictOf(record: ReleaseRecord): ShadowRelease['verdict'] {
  if (record.windows.length > 0) return 'at-risk';
  if (record.isBaseline) return 'not-watched';
  return record.blindSpots.length > 0 ? 'unknown' : 'clean';
}
