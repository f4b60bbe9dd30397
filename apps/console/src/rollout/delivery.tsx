import type { Delivery } from '@sluice/client';
import type { VNode } from 'preact';
import { Card } from '../parts/card';
import { Pending } from '../parts/states';
import { duration, rounded } from '../words';
import type { RolloutRecord } from './use-record';

export function DeliveryFigures({ query }: { query: RolloutRecord['delivery'] }): VNode {
  if (!query.data) return <Pending query={query} what="the delivery figures" />;
  const [delivery] = query.data;
  if (!delivery) {
    return (
      <Card title="Delivery">
        <p class="muted">There are figures once a release has ended.</p>
      </Card>
    );
  }
  const { promoted, aborted, superseded, rolledBack } = delivery;
  return (
    <Card title="Delivery">
      <dl class="figures">
        {figuresOf(delivery).map(([name, value]) => (
          <div key={name}>
            <dt class="muted small">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <p class="muted small">
        In the last 30 days: {promoted} promoted, {aborted} aborted, {superseded} superseded,{' '}
        {rolledBack} rolled back. Times are medians.
      </p>
    </Card>
  );
}

function frequency(perDay: number): string {
  if (perDay === 0) return 'none';
  return perDay > 0.5 ? `${rounded(perDay)} a day` : `1 in ${Math.round(1 / perDay)} days`;
}

function figuresOf(delivery: Delivery): [string, string][] {
  const known = (value: number | undefined, show: (value: number) => string): string =>
    value === undefined ? '–' : show(value);
  return [
    ['Promotions', frequency(delivery.promotedPerDay)],
    ['Request to stable', known(delivery.requestToStableMs, duration)],
    ['Failure rate', known(delivery.failureRate, (rate) => `${Math.round(rate * 100)}%`)],
    ['Time to recover', known(delivery.timeToRecoverMs, duration)],
  ];
}
