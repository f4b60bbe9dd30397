import type { DescribedEvent } from '@sluice/audit';
import { decodeEvent, type Rollout } from '@sluice/domain';
import type { Origin } from '@sluice/event-store';
import { printable, TRIGGERS } from '@sluice/manifest';

/** A Kubernetes Event's type and reason, which Argo's triggers and counters go by. */
export interface Occasion {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

/** What every service is told. Each text is one line, which a service must still escape. */
export interface Message {
  /** The same at each attempt, so that a receiver can drop a repeat. */
  readonly id: string;
  readonly trigger: string;
  readonly isWarning: boolean;
  readonly cluster?: string | undefined;
  readonly namespace: string;
  readonly name: string;
  readonly timestamp: string;
  readonly title: string;
  readonly summary: string;
  readonly actor: string;
  readonly reason?: string | undefined;
  readonly revision?: number | undefined;
  readonly images: readonly string[];
  /** Who asked for the revision, since Sluice itself is the actor of most events. */
  readonly requestedBy?: string | undefined;
  readonly link: string;
}

const MOST_CHARACTERS = 500;
const MOST_IMAGES = 10;

function line(text: string): string {
  const characters = [...printable(text.replace(/\s+/g, ' '))];
  const isCut = characters.length > MOST_CHARACTERS;
  return characters.slice(0, MOST_CHARACTERS).join('') + (isCut ? '...' : '');
}

/** The revision that an event is about. `state` has the event in it. */
export function revisionIn(
  event: DescribedEvent,
  state: Rollout,
): Rollout['revisions'][string] | undefined {
  const decoded = decodeEvent(event);
  const run = Object.values(state.runs).find(({ run }) => 'run' in decoded && run === decoded.run);
  const named = 'revision' in decoded ? decoded.revision : run?.revision;
  const hash = typeof named === 'object' ? named.hash : named;
  return state.revisions[hash ?? state.release?.revision ?? state.requested ?? ''];
}

export interface MessageParts {
  /** Masked, since whoever reads a channel has shown no role. */
  readonly event: DescribedEvent;
  readonly occasion: Occasion;
  readonly trigger: string;
  readonly revision: ReturnType<typeof revisionIn>;
  readonly request: Origin | undefined;
  readonly consoleUrl: string;
}

export function compose(parts: MessageParts): Omit<Message, 'id'> {
  const { event, occasion, trigger, revision, request, consoleUrl } = parts;
  const { actor, reason } = event.origin;
  const containers = revision?.template.spec.containers ?? [];
  return {
    ...event.id,
    trigger,
    isWarning: occasion.type === 'Warning',
    timestamp: new Date(event.at).toISOString(),
    title: `Rollout ${event.stream} ${TRIGGERS.get(trigger)}`,
    summary: line(occasion.message),
    actor: line(actor),
    reason: reason && line(reason),
    revision: revision?.number,
    images: containers.slice(0, MOST_IMAGES).map(({ image }) => line(image)),
    requestedBy: request && line([request.actor, request.reason].filter(Boolean).join(': ')),
    link: new URL(`#/rollouts/${event.stream}`, consoleUrl).href,
  };
}

/** The message below its title, as names and values. */
export function factsOf(message: Message): (readonly [name: string, value: string])[] {
  const { summary, actor, reason, images, revision, requestedBy } = message;
  return Object.entries({
    What: summary,
    By: actor,
    Reason: reason,
    Image: images.join(', '),
    Revision: revision?.toString(),
    'Requested by': requestedBy,
  }).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
}

export function plainText(message: Message): string {
  const facts = factsOf(message).map(([name, value]) => `${name}: ${value}`);
  return [message.title, ...facts, message.link].join('\n');
}
