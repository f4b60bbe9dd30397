import type { Status } from '@sluice/client';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { TrafficBar } from '../parts/traffic-bar';
import { Pods } from './revisions';

interface Props {
  readonly experiment: NonNullable<Status['experiment']>;
  /** The log does not hold how many pods were ready. */
  readonly isPast: boolean;
}

export function Experiment({ experiment: { name, phase, templates }, isPast }: Props): VNode {
  return (
    <Card
      title="Experiment"
      aside={
        <span class="muted small">
          {name} <Badge word={phase} />
        </span>
      }
    >
      <ul class="templates">
        {templates.map(({ name, images, service, traffic, pods }) => (
          <li key={name}>
            <div class="row">
              <strong>{name}</strong>
              {service && <span class="muted small push">Service {service}</span>}
            </div>
            <code class="muted">{images.join(', ')}</code>
            {traffic && <TrafficBar {...traffic} />}
            <div class="row small">
              <span>
                {traffic
                  ? `${traffic.written}% written, ${traffic.verified}% verified`
                  : 'No weight of its own'}
              </span>
              <Pods pods={isPast ? pods.desired : pods} />
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
