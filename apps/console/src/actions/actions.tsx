import type { CommandReply, Status } from '@sluice/client';
import type { VNode } from 'preact';
import { useSession } from '../session';
import { offersFor, verbsOf, type Offer, type Verb } from './offers';

export const STYLES: Readonly<Partial<Record<Verb, string>>> = {
  promote: 'primary',
  abort: 'danger',
};

interface Props {
  readonly status: Status;
  readonly choose: (offer: Offer) => void;
}

export function Actions({ status, choose }: Props): VNode {
  const { principal } = useSession();
  if (verbsOf(principal, status.namespace).length === 0)
    return <p class="muted">You may view this rollout, but not change it.</p>;
  return (
    <div class="row" role="group" aria-label="Actions">
      {offersFor(status, principal).map((offer) => (
        <button key={offer.verb} class={STYLES[offer.verb]} onClick={() => choose(offer)}>
          {offer.label}
        </button>
      ))}
    </div>
  );
}

export function describeReply({ result, message }: CommandReply): string {
  return `${result === 'accepted' ? 'Recorded' : 'Nothing changed'}: ${message}.`;
}
