// A release may rest for hours between shifts that take seconds. The axis cuts those rests out.
import { scaleLinear, scaleTime } from 'd3-scale';

/** From and to, in epoch milliseconds. */
export type Span = readonly [number, number];

export interface TimeAxis {
  readonly x: (at: number) => number;
  readonly ticks: readonly number[];
  /** Where time has been left out. */
  readonly cuts: readonly Span[];
  readonly covers: (at: number) => boolean;
}

const SHORTEST_CUT_MS = 60_000;
const MARGIN_MS = 3000;
const CUT_PX = 14;
const TICK_PX = 84;

/** Everything in `busy` is drawn to scale. It must not be empty. */
export function timeAxis(busy: readonly Span[], [left, right]: Span): TimeAxis {
  const spans = joined(busy);
  const total = spans.reduce((sum, [from, to]) => sum + to - from, 0);
  const cutPx = Math.min(CUT_PX, (right - left) / (4 * spans.length));
  const pxPerMs = (right - left - cutPx * (spans.length - 1)) / total;
  let edge = left - cutPx;
  const range = spans.flatMap(([from, to]) => [(edge += cutPx), (edge += (to - from) * pxPerMs)]);
  const domain = spans.flat();
  const x = scaleLinear(domain, range).clamp(true);
  const ticks = spans.flatMap(([from, to]) =>
    scaleTime([from, to], [0, 1])
      .ticks(Math.max(1, ((to - from) * pxPerMs) / TICK_PX))
      .map(Number),
  );
  return {
    x,
    ticks: spacedOut(ticks, x),
    cuts: spans.slice(1).map(([from], index) => [spans[index]?.[1] ?? from, from]),
    covers: (at) => at >= Math.min(...domain) && at <= Math.max(...domain),
  };
}

function joined(busy: readonly Span[]): Span[] {
  const longest = Math.max(...busy.map(([from, to]) => to - from));
  const margin = Math.max(MARGIN_MS, longest / 4);
  const spans: [number, number][] = [];
  for (const [from, to] of busy.toSorted(([a], [b]) => a - b)) {
    const last = spans.at(-1);
    if (last && from - margin - last[1] < SHORTEST_CUT_MS) last[1] = Math.max(last[1], to + margin);
    else spans.push([from - margin, to + margin]);
  }
  return spans;
}

/** Ticks on the two sides of a cut know nothing of each other. */
function spacedOut(ticks: readonly number[], x: (at: number) => number): number[] {
  const kept: number[] = [];
  for (const tick of ticks) {
    const last = kept.at(-1);
    if (last === undefined || x(tick) - x(last) >= TICK_PX * 0.75) kept.push(tick);
  }
  return kept;
}
