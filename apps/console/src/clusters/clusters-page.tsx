import type { ClusterSummary, Delivery } from '@sluice/client';
import { coversCluster, EVERY_CLUSTER, type Phase } from '@sluice/domain';
import type { VNode } from 'preact';
import { explain } from '../errors';
import { countOf, PHASES } from '../fleet/phases';
import { TONES } from '../parts/badge';
import { Card } from '../parts/card';
import { Page } from '../parts/page';
import { Empty, Reconnecting } from '../parts/states';
import { hrefOf } from '../route';
import { useSession } from '../session';
import { useApi, type Query } from '../use-api';

const POLL_MS = 10_000;

export function ClustersPage(): VNode {
  const { clusters } = useSession();
  const delivery = useApi(['delivery'], (client) =>
    client.delivery({ cluster: EVERY_CLUSTER, by: 'namespace' }),
  );
  return (
    <Page title="Clusters">
      {clusters.length === 0 && <Empty title="You have no role in any cluster" />}
      <div class="tiles">
        {clusters.map((cluster) => (
          <Cluster key={cluster.name} {...cluster} delivery={delivery} />
        ))}
      </div>
    </Page>
  );
}

function Cluster(props: ClusterSummary & { delivery: Query<readonly Delivery[]> }): VNode {
  const { name: cluster, namespaces, delivery } = props;
  const fleet = useApi(
    ['counts', cluster],
    (client) => client.fleet({ cluster, limit: 1 }),
    POLL_MS,
  );
  const error = (fleet.data ? undefined : fleet.error) ?? delivery.error;
  const count = (phase: Phase): number | undefined => countOf(fleet.data?.counts, phase);
  return (
    <Card title={cluster} aside={<a href={hrefOf('/', { cluster })}>Its rollouts</a>}>
      <p class="muted small">
        {namespaces ? `Namespaces: ${namespaces.join(', ')}` : 'All namespaces'}
      </p>
      <Reconnecting query={fleet} />
      <p class="row">
        {PHASES.map((phase) => (
          <a
            key={phase}
            class={`badge ${count(phase) ? TONES[phase] : 'plain'}`}
            href={hrefOf('/', { cluster, phase })}
          >
            {count(phase)?.toLocaleString() ?? '–'} {phase}
          </a>
        ))}
      </p>
      {delivery.data && (
        <p class="delivered">
          {describe(delivery.data.filter((each) => coversCluster(cluster, each.cluster)))}
        </p>
      )}
      {error && (
        <p class="fault" role="alert">
          {explain(error)}
        </p>
      )}
      <p class="row small">
        <a href={hrefOf('/audit', { cluster })}>Audit log</a>
        <a href={hrefOf('/shadow', { cluster })}>Shadow report</a>
      </p>
    </Card>
  );
}

/** Only counts can be added up. A cluster's medians do not follow from those of its namespaces. */
function describe(namespaces: readonly Delivery[]): string {
  const sum = (outcome: 'promoted' | 'aborted' | 'superseded' | 'rolledBack'): string =>
    namespaces.reduce((total, each) => total + each[outcome], 0).toLocaleString();
  return `In the last 30 days: ${sum('promoted')} promoted, ${sum('aborted')} aborted, ${sum('superseded')} superseded, ${sum('rolledBack')} rolled back.`;
}
