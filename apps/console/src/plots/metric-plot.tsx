import type { MetricSeries } from '@sluice/client';
import { line, symbol, symbolCircle, symbolTriangle } from 'd3-shape';
import type { VNode } from 'preact';
import { TONES } from '../parts/badge';
import { clock } from '../words';
import { Plot, type Scales } from './plot';
import type { Span } from './time-axis';

type Point = MetricSeries['points'][number];

const TICK = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 4 });

export function MetricPlot({ metric, at }: { metric: MetricSeries; at?: number }): VNode {
  const { name, points, thresholds } = metric;
  const numbers = [...points.flatMap(({ number }) => number ?? []), ...thresholds];
  const times = points.map((point) => Date.parse(point.at));
  const passed = points.filter(({ verdict }) => verdict === 'Successful').length;
  return (
    <Plot
      label={`${passed} of ${points.length} measurements of ${name} were successful.`}
      height={numbers.length > 0 ? 160 : 60}
      busy={[[Math.min(...times), Math.max(...times)]]}
      values={padded(numbers)}
      format={numbers.length > 0 ? (value) => TICK.format(value) : undefined}
      at={at}
      draw={(scales) => <Measurements metric={metric} {...scales} />}
    />
  );
}

function padded(numbers: readonly number[]): Span {
  if (numbers.length === 0) return [0, 1];
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const margin = (high - low || Math.abs(high) || 1) / 10;
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

function Measurements({ metric, x, y, left, right }: Scales & { metric: MetricSeries }): VNode {
  const xOf = ({ at }: Point): number => x(Date.parse(at));
  // One with no number, such as an error or a Job's result, sits on the axis.
  const yOf = ({ number }: Point): number => y(number ?? y.domain()[0] ?? 0);
  const trend = line(xOf, yOf).defined(({ number }) => number !== undefined);
  return (
    <>
      {metric.thresholds.map((value) => (
        <g key={value} class="threshold" transform={`translate(0 ${y(value)})`}>
          <line x1={left} x2={right} />
          <text x={left + 4} y={-5}>
            threshold {value}
          </text>
        </g>
      ))}
      <path class="trend" d={trend(metric.points) ?? undefined} />
      {metric.points.map((point) => (
        <path
          key={point.version}
          class={`point ${TONES[point.verdict]}`}
          transform={`translate(${xOf(point)} ${yOf(point)})`}
          d={symbol(point.verdict === 'Successful' ? symbolCircle : symbolTriangle, 44)() ?? ''}
        >
          <title>{[clock(point.at), point.verdict, point.value, point.message].join(' ')}</title>
        </path>
      ))}
    </>
  );
}
