import type { Status } from '@sluice/client';
import { DEFAULT_CLUSTER, formatNamespace } from '@sluice/domain';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Actions, type Choosing } from '../actions/actions';
import { Confirmation } from '../actions/confirmation';
import type { Chosen } from '../actions/dialog';
import { dialogsFor } from '../actions/offers';
import { codeOf, isPassing } from '../errors';
import { RolloutGates } from '../gates/gate-list';
import { Badge, Standing } from '../parts/badge';
import { Card } from '../parts/card';
import { Page } from '../parts/page';
import { Scrubber } from '../parts/scrubber';
import { Pending, Reconnecting } from '../parts/states';
import type { RolloutRef } from '../rollout-ref';
import { hrefOf, momentIn, type PageProps } from '../route';
import { useEveryCluster, useSession } from '../session';
import { useApi } from '../use-api';
import { Overview } from './overview';
import { useRecord } from './use-record';

const POLL_MS = 1000;

export function RolloutPage({ id, params, setParams }: PageProps & { id: RolloutRef }): VNode {
  const at = momentIn(params);
  const live = useApi(['status', id], (client) => client.status(id), POLL_MS);
  // A rollout that was removed has no status. Its last moment stands in, if it has ever been there.
  const isGone = !!live.error && codeOf(live.error) === 'not-found';
  const isPast = at !== undefined || isGone;
  const last = useApi(
    ['last moment', id, isGone],
    isGone ? (client) => client.replay(id) : undefined,
  );
  const replay = useApi(['replay', id, at], at ? (client) => client.replay(id, at) : undefined);
  const past = at ? replay : last;
  // While the slider moves, the moment before stays, under its own time, so that the page does not jump.
  const moment = isPast ? past.data : undefined;
  const shown = isPast ? moment : live.data;
  const record = useRecord(id, {
    version: (live.data ?? last.data)?.version,
    isReplay: isPast,
    at: moment?.version,
  });
  const [chosen, choose] = useState<Chosen<Status>>();
  const goTo = (version?: number): void => setParams({ at: version?.toString() });
  const status = live.data;
  const isRemoved = isGone && !at;
  return (
    <Page
      title={id.name}
      above={<Trail id={id} />}
      beside={shown && (isRemoved ? <Badge word="removed" /> : <Standing status={shown} />)}
      tools={!at && status && <Tools status={status} choose={choose} />}
    >
      <Reconnecting query={live} />
      {shown ? (
        <Overview shown={shown} moment={moment} isRemoved={isRemoved} record={record} goTo={goTo}>
          {!isPast && status && status.gates.length > 0 && (
            <Card title="Gates">
              <RolloutGates status={status} choose={choose} />
            </Card>
          )}
        </Overview>
      ) : (
        <Pending query={isPast ? past : live} what={at ? 'that moment' : 'the rollout'}>
          {at && past.error && !isPassing(past.error) ? (
            <button onClick={() => goTo()}>Show it as it is now</button>
          ) : undefined}
        </Pending>
      )}
      {record.outline.data && (
        <Scrubber
          outline={record.outline.data}
          at={at}
          moment={replay.isBehind ? undefined : replay.data}
          present={isGone ? 'Removed' : live.error ? 'Offline' : 'Live'}
          goTo={goTo}
        />
      )}
      {chosen && <Confirmation {...chosen} live={status} onClose={() => choose(undefined)} />}
    </Page>
  );
}

function Tools(choosing: Choosing<Status>): VNode {
  const dialogs = dialogsFor(choosing.status, useSession().principal);
  if (dialogs.length === 0)
    return <p class="muted">You may view this rollout, but not change it.</p>;
  return <Actions dialogs={dialogs} {...choosing} />;
}

function Trail({ id }: { id: RolloutRef }): VNode {
  const cluster = useEveryCluster() && (id.cluster ?? DEFAULT_CLUSTER);
  return (
    <nav class="trail muted" aria-label="Breadcrumb">
      <a href="#/">Fleet</a> /{' '}
      <a href={hrefOf('/', { cluster, search: id.namespace })}>{formatNamespace(id)}</a>
    </nav>
  );
}
