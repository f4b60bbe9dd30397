import type { ClosedGate, Status, TrainStatus } from '@sluice/client';
import { EVERY_CLUSTER, formatRolloutId } from '@sluice/domain';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Confirmation } from '../actions/confirmation';
import type { Chosen } from '../actions/dialog';
import { Card } from '../parts/card';
import { Page } from '../parts/page';
import { Pager, pagingByOffset } from '../parts/pager';
import { Empty, Pending, Reconnecting } from '../parts/states';
import { rolloutHref } from '../rollout-ref';
import type { PageProps } from '../route';
import { trainHref } from '../trains/address';
import { useApi } from '../use-api';
import { isApproval } from './closed-gates';
import { RolloutGates, StageGates } from './gate-list';

/** A rollout, or a stage of a train. */
interface Held {
  readonly name: string;
  readonly href: string;
  readonly gates: readonly ClosedGate[];
  readonly view: VNode;
}

const PAGE_SIZE = 200;
const POLL_MS = 2000;

export function InboxPage(props: PageProps): VNode {
  const paging = pagingByOffset(props, PAGE_SIZE);
  const { cursor } = paging;
  const inbox = useApi(
    ['inbox', cursor],
    async (client) => {
      const [fleet, trains] = await Promise.all([
        client.fleet({ gated: true, cluster: EVERY_CLUSTER, cursor, limit: PAGE_SIZE }),
        cursor ? [] : client.trains(),
      ]);
      return { ...fleet, trains };
    },
    POLL_MS,
  );
  const { items: rollouts = [], trains = [] } = inbox.data ?? {};
  const [onRollout, chooseOnRollout] = useState<Chosen<Status>>();
  const [onTrain, chooseOnTrain] = useState<Chosen<TrainStatus>>();
  const all = [
    ...trains.flatMap((train) => heldStagesOf(train, chooseOnTrain)),
    ...rollouts.map((status) => ({
      name: formatRolloutId(status),
      href: rolloutHref(status),
      gates: status.gates,
      view: <RolloutGates status={status} choose={chooseOnRollout} />,
    })),
  ].filter(({ gates }) => gates.length > 0);
  const approvals = all.filter(({ gates }) => gates.some(isApproval));
  return (
    <Page title="Gates">
      <Reconnecting query={inbox} />
      {!inbox.data && <Pending query={inbox} what="the gates" />}
      {inbox.data && all.length === 0 && <Empty title="No gate holds anything" />}
      <Group title="Waiting for approval" items={approvals} />
      <Group title="Held by other gates" items={all.filter((each) => !approvals.includes(each))} />
      <Pager paging={paging} query={inbox} />
      {onRollout && (
        <Confirmation
          {...onRollout}
          live={rollouts.find(
            (each) => formatRolloutId(each) === formatRolloutId(onRollout.chosenAt),
          )}
          onClose={() => chooseOnRollout(undefined)}
        />
      )}
      {onTrain && (
        <Confirmation
          {...onTrain}
          live={trains.find(({ name }) => name === onTrain.chosenAt.name)}
          onClose={() => chooseOnTrain(undefined)}
        />
      )}
    </Page>
  );
}

function heldStagesOf(train: TrainStatus, choose: (chosen: Chosen<TrainStatus>) => void): Held[] {
  return train.runs.flatMap(({ number: run, stages, images, by }) =>
    stages.map(({ name: stage, gates }) => ({
      name: `Train ${train.name}, run ${run}, stage ${stage}`,
      href: trainHref(train.name, { run: String(run) }),
      gates,
      view: (
        <>
          <p class="muted small">
            {images.join(', ')}, requested by {by}
          </p>
          <StageGates status={train} at={{ run, stage }} gates={gates} choose={choose} />
        </>
      ),
    })),
  );
}

function Group({ title, items }: { title: string; items: readonly Held[] }): VNode | null {
  if (items.length === 0) return null;
  return (
    <Card title={title}>
      {items.map(({ name, href, view }) => (
        <article key={name} class="inbox-item" aria-label={name}>
          <h3>
            <a href={href}>{name}</a>
          </h3>
          {view}
        </article>
      ))}
    </Card>
  );
}
