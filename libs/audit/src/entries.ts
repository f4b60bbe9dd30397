// What the audit makes of one event.
import {
  type CapEvent,
  containersOf,
  decodeEvent,
  decodeTrainEvent,
  describeEvent,
  describeTrainEvent,
  type EventDescription,
  type Hash,
  isRolloutStream,
  type Milestone,
  milestoneOf,
  parseNamespace,
  parseStandaloneId,
  type RolloutEvent,
  type RolloutId,
  TRAIN_STREAMS,
} from '@sluice/domain';
import { decodeRow, type EventRow, type StoredEvent } from '@sluice/event-store';
import type { LogArchived } from './archive/archive-events';
import type { Change, EventDescriber } from './event-describer';

/** The stream of commands that were refused for want of a role. */
export const DENIALS = '@denied';

export interface Denial {
  readonly command: string;
  readonly message: string;
  readonly cluster?: string;
  readonly namespace?: string;
  readonly name?: string;
}

export interface Facts extends Partial<RolloutId> {
  readonly images: readonly string[];
  readonly description: EventDescription;
  readonly milestone?: Milestone;
}

/** A row that has been tampered with must still be found, and must not hide the others. */
export function decodeAnyhow(row: EventRow): StoredEvent {
  const { stream, version, hash } = row;
  const place = { stream, version, hash, position: Number(row.position), at: Number(row.at) };
  const origin = { actor: '', source: '' };
  const unreadable = { ...place, type: 'Unreadable', schemaVersion: 0, data: row.body, origin };
  try {
    const event = decodeRow(row);
    return [event.type, event.origin.actor].every((each) => typeof each === 'string')
      ? event
      : unreadable;
  } catch {
    return unreadable;
  }
}

export async function factsOf(stored: StoredEvent, describer: EventDescriber): Promise<Facts> {
  const plain = (summary: string): Facts => ({
    images: [],
    description: { summary, compensation: false },
  });
  if (stored.stream.startsWith(TRAIN_STREAMS)) return aboutTrain(stored);
  if (!isRolloutStream(stored.stream)) {
    const { summary, ...subject } = aboutOther(stored);
    return { ...plain(summary), ...subject };
  }
  const [place = '', name] = stored.stream.split('/');
  const id = { ...parseNamespace(place), name };
  const change = await describer.follow(stored);
  if (!change) return { ...id, ...plain(`${stored.type}, in a stream that is corrupt`) };
  const [event, { before, after }] = [decodeEvent(stored), change];
  return {
    ...id,
    images: imagesOf(event, change),
    description: describeEvent(event, before),
    milestone: before && milestoneOf(event, before, after, stored.at),
  };
}

export function revisionNamedBy(event: RolloutEvent): Hash | undefined {
  const named = 'revision' in event ? event.revision : undefined;
  return typeof named === 'object' ? named.hash : named;
}

/** Of the revision that the event names, or else of the one being released or withdrawn. */
function imagesOf(event: RolloutEvent, { before, after }: Change): readonly string[] {
  if (event.type === 'ImageOffered') return [event.image];
  if (event.type === 'CommandRefused' || event.type === 'CommandIgnored')
    return event.image ? [event.image] : [];
  const withdrawn = Object.values(after.compensating ? after.revisions : {})
    .filter(({ retired }) => retired && retired.as !== 'replaced')
    .sort((a, b) => (b.retired?.at ?? 0) - (a.retired?.at ?? 0))[0];
  const hash = revisionNamedBy(event) ?? after.release?.revision ?? withdrawn?.hash ?? after.stable;
  const revision = after.revisions[hash ?? ''] ?? before?.revisions[hash ?? ''];
  return revision ? containersOf(revision.template).map(({ image }) => image) : [];
}

const AT_CAPS = {
  CapJoined: 'is in line for a place among',
  CapGranted: 'has a place among',
  CapLeft: 'is no longer among',
};

/** A train spans namespaces, so its rows are for those who may read the whole log. */
function aboutTrain(stored: StoredEvent): Facts {
  const name = `train ${stored.stream.slice(TRAIN_STREAMS.length)}`;
  try {
    const event = decodeTrainEvent(stored);
    const summary = `${name}: ${describeTrainEvent(event, undefined)}`;
    const images = event.type === 'RunRequested' ? event.images : [];
    return { images, description: { summary, compensation: false } };
  } catch {
    return {
      images: [],
      description: { summary: `${name}: an unreadable ${stored.type}`, compensation: false },
    };
  }
}

function aboutOther({ stream, type, data }: StoredEvent): Partial<RolloutId> & { summary: string } {
  const fields = (data ?? {}) as Partial<Denial>;
  const subject = stream.slice(stream.indexOf('/') + 1);
  const standalone = parseStandaloneId(stream);
  if (standalone) {
    // Its reasons may quote an argument, so they stay in the data, which is masked.
    const { kind, cluster, namespace, name } = standalone;
    const { verdict } = (data ?? {}) as { verdict?: string };
    return {
      cluster,
      namespace,
      summary: `${kind} ${name}: ${[type, verdict].filter(Boolean).join(', ')}`,
    };
  }
  switch (type) {
    case 'CommandDenied': {
      const { cluster, namespace, name, command, message } = fields;
      return { cluster, namespace, name, summary: `${command} denied: ${message}` };
    }
    case 'HandoverRequested': {
      const { cluster, namespace, name, direction } = data as Partial<Denial> & {
        direction: string;
      };
      return { cluster, namespace, name, summary: `${direction} requested` };
    }
    case 'NamespaceFrozen':
      return { ...parseNamespace(subject), summary: 'the namespace is frozen: new releases wait' };
    case 'NamespaceUnfrozen':
      return { ...parseNamespace(subject), summary: 'the namespace is unfrozen' };
    case 'CapJoined':
    case 'CapGranted':
    case 'CapLeft': {
      const { rollout } = data as CapEvent;
      return { ...rollout, summary: `it ${AT_CAPS[type]} the concurrent releases` };
    }
    case 'TokenIssued':
      return { summary: `token ${subject} issued as ${fields.name}` };
    case 'TokenRevoked':
      return { summary: `token ${subject} revoked` };
    case 'RestoreAcknowledged': {
      const { lostHead } = data as { lostHead: string };
      return {
        summary: `the loss of the log up to position ${parseInt(lostHead)} is acknowledged`,
      };
    }
    case 'LogArchived': {
      const { file, head } = data as LogArchived;
      return { summary: `the log up to position ${parseInt(head)} is archived in ${file}` };
    }
    case 'LogPruned':
      return { summary: 'archived events are deleted from the database' };
    case 'WebhookIgnored':
      return {
        cluster: fields.cluster,
        summary: `a ${subject} webhook started nothing: ${fields.message}`,
      };
    case 'TemplateApplied': {
      const [place = '', name] = subject.split('/');
      const { cluster, namespace } = parseNamespace(place);
      return {
        cluster,
        namespace: namespace || undefined,
        summary: `analysis template ${name} applied`,
      };
    }
    default:
      return { summary: `${type} in ${stream}` };
  }
}
