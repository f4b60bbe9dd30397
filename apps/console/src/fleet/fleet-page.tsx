import type { Fleet } from '@sluice/client';
import { EVERY_CLUSTER, type Phase } from '@sluice/domain';
import type { VNode } from 'preact';
import { ClusterChoice } from '../clusters/cluster-choice';
import { TONES } from '../parts/badge';
import { Page } from '../parts/page';
import { FIRST_PAGE, Pager, pagingByOffset } from '../parts/pager';
import { Empty, Pending, Reconnecting } from '../parts/states';
import type { PageProps } from '../route';
import { useApi } from '../use-api';
import { FleetTable } from './fleet-table';
import { countOf, PHASES } from './phases';

const PAGE_SIZE = 50;
const POLL_MS = 2000;

export function FleetPage(props: PageProps): VNode {
  const { params } = props;
  const setParams: PageProps['setParams'] = (changes) =>
    props.setParams({ ...changes, ...FIRST_PAGE });
  const phase = PHASES.find((each) => each === params.phase);
  const cluster = params.cluster || EVERY_CLUSTER;
  const filter = { search: params.search?.trim(), phase, cluster };
  const paging = pagingByOffset(props, PAGE_SIZE);
  const request = { ...filter, cursor: paging.cursor, limit: PAGE_SIZE };
  const fleet = useApi(['fleet', request], (client) => client.fleet(request), POLL_MS);
  const { data } = fleet;
  const tools = (
    <div class="tools">
      <ClusterChoice chosen={cluster} choose={(next) => setParams({ cluster: next })} />
      <input
        class="search"
        type="search"
        aria-label="Search rollouts"
        placeholder="Search by name, namespace or image"
        maxLength={200}
        value={params.search ?? ''}
        onInput={(event) => setParams({ search: event.currentTarget.value })}
      />
    </div>
  );
  const clear = (): void => setParams({ search: undefined, phase: undefined, cluster: undefined });
  const isNarrowed = filter.search || phase || paging.cursor || cluster !== EVERY_CLUSTER;
  return (
    <Page title="Fleet" tools={tools}>
      <Reconnecting query={fleet} />
      <Counts counts={data?.counts} chosen={phase} choose={(next) => setParams({ phase: next })} />
      {!data && <Pending query={fleet} what="the fleet" />}
      {data && data.items.length > 0 && <FleetTable rollouts={data.items} />}
      {data?.items.length === 0 && (isNarrowed ? <NoMatch clear={clear} /> : <NoRollouts />)}
      <Pager paging={paging} query={fleet} />
    </Page>
  );
}

interface CountsProps {
  readonly counts: Fleet['counts'] | undefined;
  readonly chosen: Phase | undefined;
  readonly choose: (phase: Phase | undefined) => void;
}

function Counts({ counts, chosen, choose }: CountsProps): VNode {
  return (
    <div class="counts" role="group" aria-label="Filter by phase">
      {PHASES.map((phase) => {
        const count = countOf(counts, phase);
        return (
          <button
            key={phase}
            class={count ? TONES[phase] : 'plain'}
            aria-pressed={phase === chosen}
            onClick={() => choose(phase === chosen ? undefined : phase)}
          >
            <strong>{count?.toLocaleString() ?? '–'}</strong> {phase}
          </button>
        );
      })}
    </div>
  );
}

function NoMatch({ clear }: { clear: () => void }): VNode {
  return (
    <Empty title="No rollout matches">
      <button onClick={clear}>Clear the filters</button>
    </Empty>
  );
}

function NoRollouts(): VNode {
  return (
    <Empty title="No rollouts yet">
      <p>
        There is none in the namespaces that you may see. Add one with{' '}
        <code>sluice apply -f rollout.yaml</code>.
      </p>
    </Empty>
  );
}
