import {
  describeStored,
  EventDescriber,
  Masks,
  QUOTING,
  withoutLiteralsOf,
  type Change,
} from '@sluice/audit';
import {
  clusterOfStream,
  decodeEvent,
  DEFAULT_CLUSTER,
  formatNamespace,
  type RolloutId,
} from '@sluice/domain';
import {
  LogUnavailable,
  type Cursors,
  type Documents,
  type EventLog,
  type Origin,
  type Outbox,
  type OutboxEntry,
  type StoredEvent,
} from '@sluice/event-store';
import { KubeError, type KubeClient } from '@sluice/kubernetes';
import {
  readNotificationConfig,
  readSubscriptions,
  subscriptionsUnder,
  triggerOf,
  TRIGGERS,
} from '@sluice/manifest';
import { createHash, randomUUID } from 'node:crypto';
import { keepStepping } from '../delivery';
import { ConfigReader, isForbidden, type NotificationSettings } from './config-reader';
import { compose, revisionIn, type Message, type Occasion } from './message';

export interface Destination {
  /** Of the ConfigMap that defines the service. Only the Secret beside it is used. */
  readonly namespace: string;
  readonly service: string;
  readonly recipient: string;
}

/** What waits in the outbox. It holds no credential: those are read when it is sent. */
export interface Notification {
  readonly destination: Destination;
  readonly event: RolloutId & Pick<Occasion, 'type' | 'reason'>;
  readonly message: Message;
}

export interface DispatcherOptions {
  readonly log: EventLog;
  readonly documents: Documents;
  readonly cursors: Cursors;
  readonly outbox: Outbox;
  readonly kube: Pick<KubeClient, 'get' | 'cluster'>;
  readonly settings: NotificationSettings;
  readonly consoleUrl: string;
  /** The Kubernetes Events that an event of the log amounts to. */
  occasionsOf(stored: StoredEvent, change: Change): readonly Occasion[];
  /** With a rollout, one of its events has been left out. Otherwise the step will be tried again. */
  onTrouble(error: unknown, rollout?: string): void;
}

const CURSOR = 'subscriptions';
const PAGE = 100;
const LEASE_MS = 15_000;
/** How long a message is tried for. An event that is older when it is read is history, and is not sent. */
const LIFETIME_MS = 6 * 3_600_000;
/** How many events back the request for a revision is looked for. */
const LOOK_BACK = 500;

/**
 * Follows the log, and puts a message in the outbox for each subscription that an event fires. Each
 * cluster has one, with a cursor of its own, since it cannot go on while its cluster is away.
 */
export class Dispatcher {
  private readonly holder = randomUUID();
  private readonly describer: EventDescriber;
  private readonly masks: Masks;
  private reached: number | undefined;

  constructor(private readonly options: DispatcherOptions) {
    this.describer = new EventDescriber(options.log);
    this.masks = new Masks(options.log, options.documents);
  }

  run(signal: AbortSignal): Promise<void> {
    return keepStepping(() => this.step(), this.options.onTrouble, signal);
  }

  /** Takes a page of the log. False if there is none, or another worker is at it. */
  async step(): Promise<boolean> {
    const { log, cursors, outbox, kube, settings, onTrouble } = this.options;
    // A claim is a write, which an installation at rest should not make.
    if (this.reached === (await log.lastPosition())) return false;
    const cursor = kube.cluster === undefined ? CURSOR : `${CURSOR}/${kube.cluster}`;
    this.reached = await cursors.claim(cursor, this.holder, LEASE_MS);
    const page = this.reached === undefined ? [] : await log.feed(this.reached, PAGE);
    const reader = new ConfigReader(kube, settings);
    for (const stored of page) {
      if (clusterOfStream(stored.stream) !== (kube.cluster ?? DEFAULT_CLUSTER)) continue;
      const entries = await this.entriesFor(stored, reader).catch((error: unknown) => {
        const isOutage =
          error instanceof LogUnavailable || (error instanceof KubeError && !isForbidden(error));
        if (isOutage) throw error;
        // One rollout's fault must not hold up the messages of all others.
        onTrouble(error, stored.stream);
        return [];
      });
      await outbox.add(entries);
    }
    const last = page.at(-1);
    return last !== undefined && cursors.advance(cursor, this.holder, last.position);
  }

  private async entriesFor(stored: StoredEvent, reader: ConfigReader): Promise<OutboxEntry[]> {
    const { occasionsOf, consoleUrl } = this.options;
    const change = await this.describer.follow(stored);
    if (!change) return [];
    const entries: OutboxEntry[] = [];
    for (const [index, { type, reason }] of occasionsOf(stored, change).entries()) {
      const trigger = triggerOf(reason);
      const destinations = await this.destinationsOf(trigger, change, reader);
      if (destinations.length === 0) continue;
      const masked = await this.masks.for(() => false).event(stored);
      const event = describeStored(masked, change.before);
      const text = occasionsOf(masked, change)[index]?.message ?? '';
      const message = QUOTING.includes(stored.type) ? withoutLiteralsOf(change.after, text) : text;
      const revision = revisionIn(event, change.after);
      const request = await this.requestOf(revision?.hash, stored);
      const occasion = { type, reason, message };
      const content = compose({ event, occasion, trigger, revision, request, consoleUrl });
      for (const destination of destinations) {
        const { service, recipient } = destination;
        const namespace = formatNamespace({ ...event.id, namespace: destination.namespace });
        // From the real hash, so that a second worker, or a second subscription, adds nothing.
        const id = digest(stored.hash, trigger, namespace, service, recipient);
        const body: Notification = {
          destination,
          event: { ...event.id, type, reason },
          message: { id, ...content },
        };
        entries.push({
          id,
          body,
          service: digest(namespace, service),
          receiver: digest(namespace, service, recipient),
          expiresAt: (stored.recordedAt ?? stored.at) + LIFETIME_MS,
        });
      }
    }
    return entries;
  }

  private async destinationsOf(
    trigger: string,
    { before, after: state }: Change,
    reader: ConfigReader,
  ): Promise<Destination[]> {
    if (!TRIGGERS.has(trigger)) return [];
    // Under Argo a rollback ends as any release does, and some keep track of what is stable by that.
    const completes = trigger === 'on-rollout-rolled-back' && before?.stable !== state.stable;
    const fired = completes ? [trigger, 'on-rollout-completed'] : [trigger];
    const subscriber = await reader.subscriber(state);
    const { subscriptions } = readSubscriptions(subscriber);
    const configs = await Promise.all(
      reader.namespacesFor(state.id.namespace).map((namespace) =>
        reader.config(namespace).catch((error: unknown) => {
          if (!isForbidden(error)) throw error;
          return readNotificationConfig(namespace, {});
        }),
      ),
    );
    // A service that none is known to define goes to the platform's, where its failure is reported.
    const isUnknown = (service: string): boolean =>
      !configs.some(({ services }) => services.has(service));
    return configs.flatMap((config, index) =>
      subscriptionsUnder(config, subscriptions, subscriber.labels)
        .filter((each) => fired.includes(each.trigger))
        .filter(
          ({ service }) => config.services.has(service) || (index === 0 && isUnknown(service)),
        )
        .map(({ service, recipient }) => ({
          namespace: config.namespace,
          service,
          // A webhook is one receiver, whatever is written after it.
          recipient: config.services.get(service)?.value?.type === 'webhook' ? '' : recipient,
        })),
    );
  }

  private async requestOf(
    hash: string | undefined,
    { stream, version }: StoredEvent,
  ): Promise<Origin | undefined> {
    const { events } = await this.options.log.read(stream, Math.max(0, version - LOOK_BACK));
    return events.findLast((stored) => {
      const event = decodeEvent(stored);
      const isRequest = event.type === 'RevisionRequested' && event.revision.hash === hash;
      return isRequest && stored.version <= version;
    })?.origin;
  }
}

function digest(...parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}
