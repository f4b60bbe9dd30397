import { formatRolloutId } from '@sluice/domain';
import type { ServiceOptions } from '@sluice/manifest';
import { Undeliverable } from '../../delivery';
import { factsOf, plainText } from '../message';
import { entryFor, postingJson, type Reveal, type Sender } from './sender';

/** Opens an incident through the REST API. The recipient is a PagerDuty service's id. */
export function pagerDuty(
  options: ServiceOptions<'pagerduty'>,
  id: string,
  reveal: Reveal,
): Sender {
  if (!id) throw new Undeliverable('the subscription names no PagerDuty service');
  const headers = {
    accept: 'application/vnd.pagerduty+json;version=2',
    authorization: `Token token=${reveal(options.token, 'token')}`,
    ...(options.from && { from: reveal(options.from, 'from') }),
  };
  const url = new URL('https://api.pagerduty.com/incidents');
  return postingJson({ url, headers }, (message) => ({
    incident: {
      type: 'incident',
      title: message.title,
      incident_key: message.id,
      service: { id, type: 'service_reference' },
      body: { type: 'incident_body', details: plainText(message) },
    },
  }));
}

/** Triggers an alert through the Events API. */
export function pagerDutyV2(
  { serviceKeys }: ServiceOptions<'pagerdutyv2'>,
  recipient: string,
  reveal: Reveal,
): Sender {
  const key = reveal(entryFor(recipient, serviceKeys, 'serviceKeys'), 'serviceKeys');
  const url = new URL('https://events.pagerduty.com/v2/enqueue');
  return postingJson({ url }, (message) => ({
    routing_key: key,
    event_action: 'trigger',
    dedup_key: message.id,
    client: 'Sluice',
    client_url: message.link,
    payload: {
      summary: `${message.title}: ${message.summary}`,
      source: formatRolloutId(message),
      severity: message.isWarning ? 'critical' : 'info',
      timestamp: message.timestamp,
      custom_details: Object.fromEntries(factsOf(message)),
    },
  }));
}
