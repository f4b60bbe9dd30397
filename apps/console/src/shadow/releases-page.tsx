import type { ShadowRelease, ShadowWindow } from '@sluice/client';
import { formatNamespace } from '@sluice/domain';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge';
import { Card } from '../parts/card';
import { Page } from '../parts/page';
import { Pager, pagingByCursor } from '../parts/pager';
import { Pending, Reconnecting } from '../parts/states';
import type { RolloutRef } from '../rollout-ref';
import { hrefOf, type PageProps } from '../route';
import { useApi } from '../use-api';
import { clock, dayAndClock, duration } from '../words';
import { BlindSpots, Coverage } from './coverage';
import { POLL_MS } from './report-page';

const FAULTS: Readonly<Record<ShadowWindow['kind'], string>> = {
  'no-healthy-pod': 'no healthy pod',
  'pod-stopped-early': 'a stopped pod that still got some',
};

const BASES: Readonly<Record<ShadowWindow['basis'], string>> = {
  read: 'Readings from AWS show it.',
  implied: 'The cluster’s objects imply it.',
  unconfirmed: 'AWS could not be read to rule it out.',
};

export function ShadowReleasesPage({ id, ...route }: PageProps & { id: RolloutRef }): VNode {
  const paging = pagingByCursor(route);
  const { cursor } = paging;
  const query = useApi(
    ['shadow', id, cursor],
    (client) => client.shadowReleases(id, { cursor }),
    POLL_MS,
  );
  const { data } = query;
  const limits = [...new Set(data?.items.flatMap((release) => release.limits))];
  const trail = (
    <nav class="trail muted" aria-label="Breadcrumb">
      <a href={hrefOf('/shadow', { cluster: id.cluster })}>Shadow report</a> / {formatNamespace(id)}
    </nav>
  );
  return (
    <Page title={id.name} above={trail}>
      <Reconnecting query={query} />
      {data ? (
        <Card title="Releases by Argo Rollouts">
          <div>
            {data.items.map((release) => (
              <Release key={release.startedAt} release={release} />
            ))}
          </div>
          {limits.length > 0 && <p class="muted small">Never seen: {limits.join('; ')}</p>}
        </Card>
      ) : (
        <Pending query={query} what="the releases" />
      )}
      <Pager paging={paging} query={query} />
      {data && <Coverage {...data} />}
    </Page>
  );
}

function Release({ release }: { release: ShadowRelease }): VNode {
  const { startedAt, images, revision, outcome, verdict, seconds, windows, timeline } = release;
  return (
    <details class="release" open={verdict === 'at-risk'}>
      <summary>
        <strong>{images.join(', ') || revision || 'A new revision'}</strong>{' '}
        <Badge word={verdict} />{' '}
        <span class="muted small">
          {dayAndClock(startedAt)}, {outcome}
          {seconds > 0 && `. Requests could fail for ${duration(seconds * 1000)}.`}
        </span>
      </summary>
      <div class="stack findings">
        {windows.map((window, index) => (
          <Window key={index} window={window} />
        ))}
        <BlindSpots title="Not seen" spots={release.blindSpots} />
        <ol class="timeline">
          {timeline.map(({ at, source, text }, index) => (
            <li key={index}>
              <time>{clock(at)}</time>
              <span class="muted small">{source}</span>
              <span class="what">{text}</span>
            </li>
          ))}
        </ol>
        {release.isTruncated && (
          <p class="muted small">More happened than is kept. The seconds count all of it.</p>
        )}
      </div>
    </details>
  );
}

function Window({ window }: { window: ShadowWindow }): VNode {
  const { kind, from, to, backend, via, share, basis, evidence } = window;
  return (
    <div class="notice bad">
      <p>
        <strong>
          {clock(from)}, for {duration(to - from)}:
        </strong>{' '}
        {backend} had {Math.round(share * 100)}% of the requests through {via}, and {FAULTS[kind]}.{' '}
        {BASES[basis]}
      </p>
      <ul class="small">
        {evidence.map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ul>
    </div>
  );
}
