import type { ClaimedEntry, Outbox } from '@sluice/event-store';
import type { KubeClient } from '@sluice/kubernetes';
import { NOTIFICATION_CONFIG_MAP } from '@sluice/manifest-core';
import { coalesced, messageOf } from '@sluice/util';
import { backOffMs, keepStepping, TIMEOUT_MS, Undeliverable } from '../delivery';
import { ConfigReader, type NotificationSettings } from './config-reader';
import type { Notification } from './dispatcher';
import type { Network } from './services/sender';
import { senderFor } from './services/sender-for';

export interface Attempt {
  readonly notification: Notification;
  readonly seconds: number;
  /** Absent: it was delivered. */
  readonly failure?: { readonly cause: string; readonly isFinal: boolean } | undefined;
}

export interface OutboxSenderOptions {
  readonly outbox: Outbox;
  /** A message is sent with the services and Secrets of its rollout's own cluster. */
  readonly clusters: readonly Pick<KubeClient, 'get' | 'cluster'>[];
  readonly settings: NotificationSettings;
  /** A team has chosen the addresses in its own ConfigMap, so they are bound as a template's are. */
  readonly networks: { readonly forOperator: Network; readonly forTeams: Network };
  onAttempt(attempt: Attempt): void;
  onTrouble(error: unknown): void;
}

/** Longer than reading the ConfigMap and the Secret, and then sending, can take. */
const LEASE_MS = 45_000;
/** The limit is for each service, so that one which hangs takes no room from another. */
const MOST_AT_ONCE = 8;

/** Sends what is in the outbox. Every worker runs one. */
export class OutboxSender {
  private readonly underWay = new Map<ClaimedEntry, Promise<void>>();
  private signal: AbortSignal | undefined;

  constructor(private readonly options: OutboxSenderOptions) {}

  run(signal: AbortSignal): Promise<void> {
    this.signal = signal;
    return keepStepping(() => this.step(), this.options.onTrouble, signal);
  }

  /** Begins to send what is due. False if nothing is. */
  readonly step = coalesced(() => this.claim());

  private async claim(): Promise<boolean> {
    const { outbox, onTrouble } = this.options;
    const services = [...this.underWay.keys()].map(({ service }) => service);
    const isBusy = (service: string): boolean =>
      services.filter((each) => each === service).length >= MOST_AT_ONCE;
    const entries = await outbox.claim([...new Set(services)].filter(isBusy), LEASE_MS);
    for (const entry of entries) {
      const sending = this.attempt(entry)
        .finally(() => this.underWay.delete(entry))
        // The receiver's next message need not wait for the next look.
        .then(async () => void (this.signal?.aborted === false && (await this.step())))
        .catch(onTrouble);
      this.underWay.set(entry, sending);
    }
    return entries.length > 0;
  }

  /** A message that is sent, and not marked so before the process ends, would be sent again. */
  async drain(): Promise<void> {
    await Promise.all(this.underWay.values());
  }

  private async attempt(entry: ClaimedEntry): Promise<void> {
    const { outbox, onAttempt } = this.options;
    const notification = entry.body as Notification;
    const start = performance.now();
    let failure: Attempt['failure'];
    try {
      if (entry.isExpired) throw new Undeliverable('it has been tried for too long');
      await this.send(notification);
    } catch (error) {
      failure = { cause: messageOf(error), isFinal: error instanceof Undeliverable };
    }
    onAttempt({ notification, failure, seconds: (performance.now() - start) / 1000 });
    if (failure?.isFinal === false) await outbox.retry(entry, backOffMs(entry.attempts - 1));
    else await outbox.finish(entry);
  }

  private async send({ destination, event, message }: Notification): Promise<void> {
    const { clusters, settings, networks } = this.options;
    const kube = clusters.find(({ cluster }) => cluster === event.cluster);
    // Not for good: during an upgrade, another worker may have it listed.
    if (!kube) throw new Error(`there is no cluster ${event.cluster} in SLUICE_CONFIG`);
    const { namespace, service, recipient } = destination;
    const reader = new ConfigReader(kube, settings);
    if (!reader.namespacesFor(event.namespace).includes(namespace))
      throw new Undeliverable(`the services in namespace ${namespace} are no longer used`);
    const definition = (await reader.config(namespace)).services.get(service);
    if (!definition?.value) {
      const fault = definition?.fault ?? 'is not defined';
      throw new Undeliverable(`in ${namespace}/${NOTIFICATION_CONFIG_MAP}, the service ${fault}`);
    }
    const send = senderFor(definition.value, recipient, await reader.secret(namespace));
    const network = namespace === settings.namespace ? networks.forOperator : networks.forTeams;
    await send(message, network, AbortSignal.timeout(TIMEOUT_MS));
  }
}
