import type { RolloutId } from '@sluice/domain';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Actions, describeReply } from '../actions/actions';
import { Confirmation } from '../actions/confirmation';
import type { Offer } from '../actions/offers';
import { Badge } from '../parts/badge';
import { Page } from '../parts/page';
import { Pending, Reconnecting } from '../parts/states';
import { hrefOf, type PageProps } from '../route';
import { useApi } from '../use-api';
import { Overview } from './overview';
import { Scrubber } from './scrubber';
import { useRecord } from './use-record';

const POLL_MS = 1000;
const TOAST_MS = 8000;

export function RolloutPage({ id, params, setParams }: PageProps & { id: RolloutId }): VNode {
  const at = /^[1-9]\d*$/.test(params.at ?? '') ? Number(params.at) : undefined;
  const live = useApi(['status', id], (client) => client.status(id), POLL_MS);
  const past = useApi(
    ['replay', id, at],
    at ? (client) => client.replay(id, String(at)) : undefined,
  );
  const record = useRecord(id, live.data?.version);
  const [offer, setOffer] = useState<Offer>();
  const [toast, setToast] = useToast();
  // Until a moment has come, what is shown stays, so that the page does not jump under the slider.
  const moment = at ? past.data : undefined;
  const shown = at && past.error ? undefined : (moment ?? live.data);
  const goTo = (version?: number): void => setParams({ at: version?.toString() });
  return (
    <Page
      title={id.name}
      above={<Trail id={id} />}
      beside={shown && <Badge word={shown.phase} />}
      tools={!at && live.data && <Actions status={live.data} choose={setOffer} />}
    >
      <Reconnecting query={live} />
      {shown ? (
        <Overview shown={shown} moment={moment} record={record} goTo={goTo} />
      ) : (
        <Pending query={at ? past : live} what="the rollout" />
      )}
      {record.history.data?.length ? (
        <Scrubber history={record.history.data} at={at} isCut={!!live.error} goTo={goTo} />
      ) : null}
      {offer && !at && (
        <Confirmation
          id={id}
          offer={offer}
          onClose={() => setOffer(undefined)}
          onReply={(reply) => {
            setToast(describeReply(reply));
            live.reload();
            // The button that had the focus is about to go.
            document.querySelector('h1')?.focus();
          }}
        />
      )}
      <div role="status" class="toast">
        {!offer && toast}
      </div>
    </Page>
  );
}

function useToast(): [string | undefined, (text: string) => void] {
  const [toast, setToast] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return [toast, setToast];
}

function Trail({ id }: { id: RolloutId }): VNode {
  return (
    <nav class="trail muted" aria-label="Breadcrumb">
      <a href="#/">Fleet</a> / <a href={hrefOf('/', { search: id.namespace })}>{id.namespace}</a>
    </nav>
  );
}
