import type { BlindSpot, ShadowReport } from '@sluice/client';
import type { VNode } from 'preact';
import { Card } from '../parts/card';
import { Notice } from '../parts/states';
import { dayAndClock, duration } from '../words';

/** A running server is about 12 s behind. */
const STALE_MS = 60_000;

/** What was not watched, without which a report of nothing would pass for good news. */
export function Coverage({
  watchedSince,
  watchedUntil = 0,
  gaps,
  cluster,
}: Omit<ShadowReport, 'items'> & { cluster?: string }): VNode | null {
  if (watchedSince === undefined) return null;
  const until = Math.max(watchedSince, watchedUntil);
  return (
    <Card title={cluster ? `Coverage of ${cluster}` : 'Coverage'}>
      <p>
        Watched from {dayAndClock(watchedSince)} to {dayAndClock(until)}.
      </p>
      {Date.now() - until > STALE_MS && (
        <Notice tone="warn">Shadow mode has not been running since then.</Notice>
      )}
      <BlindSpots title="Times that were not watched" spots={gaps} />
    </Card>
  );
}

export function BlindSpots({
  title,
  spots,
}: {
  title: string;
  spots: readonly BlindSpot[];
}): VNode | null {
  if (spots.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul class="small">
        {spots.map(({ from, to, reason }, index) => (
          <li key={index}>
            {dayAndClock(from)}, for {duration(to - from)}: {reason}
          </li>
        ))}
      </ul>
    </div>
  );
}
