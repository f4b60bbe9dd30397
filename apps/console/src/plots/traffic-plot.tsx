import type { Timeline } from '@sluice/client';
import { area, curveStepAfter, line } from 'd3-shape';
import type { VNode } from 'preact';
import { duration } from '../words';
import { Plot, type Scales } from './plot';
import type { Span } from './time-axis';

interface Point {
  readonly at: number;
  readonly written: number;
  readonly verified: number;
}

interface Series {
  readonly tag: string;
  readonly points: readonly Point[];
  /** Each stretch in which what was written had not been verified. */
  readonly gaps: readonly (readonly [Point, Point])[];
}

const GAP_LABEL_PX = 34;

export function TrafficPlot(props: { releases: readonly Timeline[]; at?: number }): VNode {
  const series = props.releases.map(seriesOf);
  const points = series.flatMap((each) => each.points);
  const gaps = series.flatMap((each) => each.gaps).map(([from, to]): Span => [from.at, to.at]);
  const highest = Math.max(...points.flatMap(({ written, verified }) => [written, verified]));
  const longest = Math.max(0, ...gaps.map(([from, to]) => to - from));
  const tags = series.map(({ tag }) => tag).join(', ');
  return (
    <Plot
      label={`Written against verified traffic of ${tags}. The longest gap is ${duration(longest)}.`}
      height={250}
      busy={[...gaps, ...points.map(({ at }): Span => [at, at])]}
      values={[0, Math.min(100, highest * 1.1)]}
      format={(value) => `${value}%`}
      at={props.at}
      draw={(scales) => series.map((each, index) => <Lines key={index} {...each} {...scales} />)}
    />
  );
}

function seriesOf(release: Timeline): Series {
  const points = release.traffic.map((point): Point => ({ ...point, at: Date.parse(point.at) }));
  const last = points.at(-1);
  // The browser's clock may be behind the server's.
  if (last && (last.written > 0 || last.verified > 0 || release.outcome === 'running'))
    points.push({ ...last, at: Math.max(last.at, endOf(release, last)) });
  const gaps = points.flatMap((point, index) => {
    const next = points[index + 1];
    return next && point.written !== point.verified ? [[point, next] as const] : [];
  });
  return { tag: release.displayName, points, gaps };
}

/** A release that has ended can still be draining. */
function endOf({ outcome, requestedAt, entries }: Timeline, last: Point): number {
  const isLive =
    outcome === 'running' ||
    (!['promoted', 'rolledBack'].includes(outcome) && last.written !== last.verified);
  return isLive ? Date.now() : Date.parse(entries.at(-1)?.at ?? requestedAt);
}

function Lines({ tag, points, gaps, x, y }: Series & Scales): VNode {
  const path = (field: 'written' | 'verified'): string | undefined =>
    line<Point>(
      (point) => x(point.at),
      (point) => y(point[field]),
    ).curve(curveStepAfter)(points) ?? undefined;
  const between = area<Point>(
    (point) => x(point.at),
    (point) => y(point.written),
    (point) => y(point.verified),
  ).curve(curveStepAfter);
  const first = points.find(({ written }) => written > 0);
  return (
    <g>
      <path class="gap" d={between(points) ?? undefined} />
      <path class="written" d={path('written')} />
      <path class="verified" d={path('verified')} />
      {first && (
        <text class="name" x={x(first.at)} y={y(first.written) - 7}>
          {tag}
        </text>
      )}
      {gaps
        .filter(([from, to]) => x(to.at) - x(from.at) >= GAP_LABEL_PX)
        .map(([from, to]) => (
          <text
            key={from.at}
            class="lag"
            x={(x(from.at) + x(to.at)) / 2}
            y={y((from.written + from.verified) / 2)}
            dy="0.32em"
            text-anchor="middle"
          >
            {duration(to.at - from.at)}
          </text>
        ))}
    </g>
  );
}
