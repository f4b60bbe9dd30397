import type { TrainStatus } from '@sluice/client';
import type { VNode } from 'preact';
import { RunStanding } from '../parts/badge';
import { Page } from '../parts/page';
import { Empty, Pending, Reconnecting } from '../parts/states';
import { useApi } from '../use-api';
import { counted, listed } from '../words';
import { trainHref } from './address';
import { currentRunOf } from './runs';

const POLL_MS = 2000;

export function TrainsPage(): VNode {
  const trains = useApi(['trains'], (client) => client.trains(), POLL_MS);
  const { data } = trains;
  return (
    <Page title="Trains">
      <Reconnecting query={trains} />
      {!data && <Pending query={trains} what="the trains" />}
      {data?.length === 0 && (
        <Empty title="No trains yet">
          <p>
            You see a train if you may see all its members. Add one with{' '}
            <code>sluice apply -f train.yaml</code>.
          </p>
        </Empty>
      )}
      {data && data.length > 0 && (
        <div class="card flush">
          <table class="list fleet" aria-label="Trains">
            <thead>
              <tr>
                <th scope="col">Train</th>
                <th scope="col">Phase</th>
                <th scope="col">Status</th>
                <th scope="col">Images</th>
              </tr>
            </thead>
            <tbody>
              {data.map((train) => (
                <Row key={train.name} train={train} />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Page>
  );
}

function Row({ train }: { train: TrainStatus }): VNode {
  const run = currentRunOf(train);
  const members = train.stages.flatMap(({ rollouts }) => rollouts);
  return (
    <tr>
      <th scope="row">
        <a href={trainHref(train.name)}>{train.name}</a>
        <div class="muted small">
          {counted(train.stages.length, 'stage')}, {counted(members.length, 'rollout')}
        </div>
      </th>
      <td>{run && <RunStanding run={run} />}</td>
      <td>{run ? `Run ${run.number}: ${run.message}` : 'It has not run yet.'}</td>
      <td>{run && <code>{listed(run.images)}</code>}</td>
    </tr>
  );
}
