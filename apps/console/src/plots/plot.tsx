import { scaleLinear, type ScaleLinear } from 'd3-scale';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { clock, duration } from '../words';
import { timeAxis, type Span, type TimeAxis } from './time-axis';

export interface Scales {
  readonly x: TimeAxis['x'];
  readonly y: ScaleLinear<number, number>;
  readonly left: number;
  readonly right: number;
}

interface Props {
  /** What the plot shows, for those who cannot see it. */
  readonly label: string;
  readonly height: number;
  readonly busy: readonly Span[];
  readonly values: Span;
  /** Absent: the values have no axis. */
  readonly format?: (value: number) => string;
  /** The moment that is replayed. */
  readonly at: number | undefined;
  readonly draw: (scales: Scales) => ComponentChildren;
}

const [TOP, RIGHT, BOTTOM, LEFT] = [22, 8, 24, 44];
const HALF_LABEL_PX = 26;

/** Axes around what `draw` returns. It is drawn at its real width, so that text keeps its size. */
export function Plot({ label, height, busy, values, format, at, draw }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(Math.max(200, frame.current?.clientWidth ?? 0));
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    measure();
    return () => observer.disconnect();
  }, []);
  const [right, floor] = [width - RIGHT, height - BOTTOM];
  const axis = timeAxis(busy, [LEFT, right]);
  const y = scaleLinear(values, [floor, TOP]).nice(4);
  return (
    <div class="plot" ref={frame} style={{ height: `${height}px` }}>
      <svg role="img" aria-label={label} width={width} height={height}>
        {format &&
          y.ticks(4).map((value) => (
            <g key={value} transform={`translate(0 ${y(value)})`}>
              <line class="grid" x1={LEFT} x2={right} />
              <text x={LEFT - 8} dy="0.32em" text-anchor="end">
                {format(value)}
              </text>
            </g>
          ))}
        <Times axis={axis} floor={floor} right={width} />
        {draw({ x: axis.x, y, left: LEFT, right })}
        {at !== undefined && axis.covers(at) && (
          <g class="moment" transform={`translate(${axis.x(at)} 0)`}>
            <line y1={6} y2={floor} />
            <circle cy={6} r={4} />
          </g>
        )}
      </svg>
    </div>
  );
}

function Times({ axis, floor, right }: { axis: TimeAxis; floor: number; right: number }): VNode {
  const { x, ticks, cuts } = axis;
  return (
    <>
      {cuts.map(([from, to]) => (
        <rect
          key={from}
          class="cut"
          x={x(from)}
          width={x(to) - x(from)}
          y={TOP}
          height={floor - TOP}
        >
          <title>{duration(to - from)} with no change, left out</title>
        </rect>
      ))}
      {ticks
        .filter((tick) => x(tick) + HALF_LABEL_PX <= right)
        .map((tick) => (
          <g key={tick} transform={`translate(${x(tick)} ${floor})`}>
            <line class="grid" y2={5} />
            <text y={18} text-anchor="middle">
              {clock(tick)}
            </text>
          </g>
        ))}
    </>
  );
}
