import type { Moment, Timeline } from '@sluice/client';
import type { VNode } from 'preact';
import { Card } from '../parts/card';
import { TrafficPlot } from '../plots/traffic-plot';

const RELEASES_PLOTTED = 3;

interface Props {
  /** Newest first. */
  readonly releases: readonly Timeline[];
  readonly moment: Moment | undefined;
  readonly hasRouter: boolean;
}

export function Traffic({ releases, moment, hasRouter }: Props): VNode | null {
  const plotted = around(releases.filter(hasShifted), moment);
  if (plotted.length === 0) {
    if (!hasRouter) return null;
    return (
      <Card title="Traffic">
        <p class="muted">
          No release has moved traffic through a router yet. When one does, this shows the weight
          that Sluice wrote against the weight that it saw in force.
        </p>
      </Card>
    );
  }
  const legend = (
    <div class="legend">
      <span>
        <i class="key written" /> Written
      </span>
      <span>
        <i class="key verified" /> Verified
      </span>
      <span>
        <i class="key gap" /> Not yet confirmed
      </span>
    </div>
  );
  return (
    <Card title="Traffic" aside={legend}>
      <TrafficPlot releases={plotted.toReversed()} at={moment && Date.parse(moment.at)} />
    </Card>
  );
}

/** A first release has all traffic from the start, which would only flatten the others. */
function hasShifted({ traffic, revision }: Timeline): boolean {
  return revision > 1 && traffic.some(({ written, verified }) => written > 0 || verified > 0);
}

/** In fixed groups, so that the plot holds still while the moment moves within one. */
function around(releases: readonly Timeline[], moment: Moment | undefined): readonly Timeline[] {
  const { version = Infinity } = moment ?? {};
  const later = releases.filter(({ traffic }) => (traffic[0]?.version ?? 0) > version);
  const index = Math.min(later.length, releases.length - 1);
  const first = index - (index % RELEASES_PLOTTED);
  return releases.slice(first, first + RELEASES_PLOTTED);
}
