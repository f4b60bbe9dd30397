import type { DescribedEvent } from '@sluice/audit';
import type { Request } from '@sluice/util';
import { createHmac } from 'node:crypto';

export interface Target {
  /** Its place in the log is kept under this name. */
  readonly name: string;
  readonly url: string;
  readonly format: 'webhook' | 'slack';
  readonly secret?: string;
  /** Absent: the default one. It may have `*`. */
  readonly clusters?: readonly string[];
  /** Absent: all. */
  readonly namespaces?: readonly string[];
  readonly events: readonly string[];
}

export function requestFor(target: Target, event: DescribedEvent, now: number): Request {
  const body = JSON.stringify(
    target.format === 'slack' ? slackMessage(event) : webhookMessage(event),
  );
  const [id, timestamp] = [`msg_${event.hash.slice(0, 32)}`, String(Math.floor(now / 1000))];
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    ...signature(target, `${id}.${timestamp}.${body}`),
  };
  return { url: new URL(target.url), method: 'POST', headers, body };
}

/** An event's data may hold a pod's environment, and stays behind. */
function webhookMessage({
  id,
  type,
  at,
  version,
  position,
  summary,
  origin,
}: DescribedEvent): object {
  const timestamp = new Date(at).toISOString();
  return { type, timestamp, data: { ...id, version, position, summary, ...origin } };
}

function slackMessage({ stream, summary, origin }: DescribedEvent): object {
  const text = `${stream}: ${summary} (by ${origin.actor}${origin.reason ? `: ${origin.reason}` : ''})`;
  return { text: escapeForSlack(text), mrkdwn: false, unfurl_links: false };
}

/** Or a reason could mention a channel, or disguise a link. */
export function escapeForSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** As Standard Webhooks has it, so that its libraries can check it. */
function signature({ secret }: Target, content: string): object {
  if (!secret) return {};
  const key = secret.startsWith('whsec_')
    ? Buffer.from(secret.slice('whsec_'.length), 'base64')
    : secret;
  return {
    'webhook-signature': `v1,${createHmac('sha256', key).update(content).digest('base64')}`,
  };
}
