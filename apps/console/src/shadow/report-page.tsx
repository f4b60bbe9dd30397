import type { ShadowSummary } from '@sluice/client';
import { EVERY_CLUSTER, formatNamespace } from '@sluice/domain';
import type { VNode } from 'preact';
import { ClusterChoice } from '../clusters/cluster-choice';
import { Page } from '../parts/page';
import { FIRST_PAGE, Pager, pagingByCursor } from '../parts/pager';
import { Empty, Pending, Reconnecting } from '../parts/states';
import { rolloutHref } from '../rollout-ref';
import type { PageProps, Route } from '../route';
import { useSession } from '../session';
import { useApi } from '../use-api';
import { counted, duration } from '../words';
import { Coverage } from './coverage';

const PAGE_SIZE = 50;
export const POLL_MS = 10_000;

export function ShadowReportPage({ params, path, setParams }: PageProps): VNode {
  const { clusters } = useSession();
  const { cluster } = params;
  const choose = (next: string): void => setParams({ cluster: next, ...FIRST_PAGE });
  return (
    <Page title="Shadow report" tools={<ClusterChoice chosen={cluster} choose={choose} />}>
      <p class="muted">
        Shadow mode watches the releases that Argo Rollouts runs, and counts the time in which
        requests could fail.
      </p>
      {cluster === EVERY_CLUSTER ? (
        // Each cluster is watched by itself, and has its own gaps.
        clusters.map(({ name }) => (
          <section key={name} class="stack" aria-label={`Cluster ${name}`}>
            <h2>Cluster {name}</h2>
            <Report path={path} params={{ cluster: name }} />
          </section>
        ))
      ) : (
        <Report key={cluster} path={path} params={params} />
      )}
    </Page>
  );
}

function Report(route: Route): VNode {
  const paging = pagingByCursor(route);
  const request = { cluster: route.params.cluster, cursor: paging.cursor, limit: PAGE_SIZE };
  const report = useApi(['shadow', request], (client) => client.shadowReport(request), POLL_MS);
  const { data } = report;
  return (
    <>
      <Reconnecting query={report} />
      {!data && <Pending query={report} what="the report" />}
      {data && data.items.length > 0 && <Ranking items={data.items} />}
      {data?.items.length === 0 &&
        (data.watchedSince === undefined ? (
          <Empty title="Shadow mode has never run here">
            <p>
              Start it beside Argo Rollouts with <code>sluice serve --shadow</code>.
            </p>
          </Empty>
        ) : (
          <Empty title="No Rollout has been seen" />
        ))}
      <Pager paging={paging} query={report} />
      {data && <Coverage {...data} cluster={request.cluster} />}
    </>
  );
}

function Ranking({ items }: { items: readonly ShadowSummary[] }): VNode {
  return (
    <div class="card flush">
      <table class="list" aria-label="Rollouts, the worst first">
        <thead>
          <tr>
            <th scope="col">Rollout</th>
            <th scope="col">Requests could fail for</th>
            <th scope="col">Releases</th>
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <Row key={rolloutHref(item)} item={item} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ item }: { item: ShadowSummary }): VNode {
  const { seconds, worstSeconds, releases, atRisk, unknown } = item;
  return (
    <tr>
      <th scope="row">
        <a href={rolloutHref(item, {}, 'shadow')}>{item.name}</a>
        <div class="muted small">{formatNamespace(item)}</div>
      </th>
      <td>
        <strong class={seconds > 0 ? 'fault' : undefined}>{duration(seconds * 1000)}</strong>
        {atRisk > 1 && (
          <div class="muted small">{duration(worstSeconds * 1000)} in its worst release</div>
        )}
      </td>
      <td>
        {counted(releases, 'release')}: {atRisk} at risk, {unknown} not wholly seen
      </td>
    </tr>
  );
}
