import { EventDescriber, Masks, type DescribedEvent, type Mask } from '@sluice/audit';
import { coversCluster, DEFAULT_CLUSTER, isRolloutStream, parseRolloutId } from '@sluice/domain';
import type { Cursors, Documents, EventLog, StoredEvent } from '@sluice/event-store';
import { messageOf, type Send } from '@sluice/util';
import { randomUUID } from 'node:crypto';
import { assertTaken, keepStepping, NEVER_TAKEN, TIMEOUT_MS } from './delivery';
import { requestFor, type Target } from './messages';

export interface NotifierOptions {
  readonly log: EventLog;
  readonly documents: Documents;
  readonly cursors: Cursors;
  readonly send: Send;
  onTrouble(target: string, cause: string): void;
}

const PAGE = 200;
const LEASE_MS = 30_000;

/** Sends one target its events from the log: in order, and at least once. */
export class Notifier {
  private readonly holder = randomUUID();
  private readonly describer: EventDescriber;
  private readonly mask: Mask;

  constructor(
    private readonly target: Target,
    private readonly options: NotifierOptions,
  ) {
    this.describer = new EventDescriber(options.log);
    // Whoever reads a channel has shown no role.
    this.mask = new Masks(options.log, options.documents).for(() => false);
  }

  run(signal: AbortSignal): Promise<void> {
    const onTrouble = (error: unknown): void =>
      this.options.onTrouble(this.target.name, messageOf(error));
    return keepStepping(() => this.step(), onTrouble, signal);
  }

  /** Goes as far as the next event to send. False if there is none, or another worker is at it. */
  async step(): Promise<boolean> {
    const { log, cursors } = this.options;
    const name = `notify/${this.target.name}`;
    const position = await cursors.claim(name, this.holder, LEASE_MS);
    const page = position === undefined ? [] : await log.feed(position, PAGE);
    const next = page.find((event) => this.wants(event));
    const described = next && (await this.describer.describe(next, this.mask));
    // A message's id is made from the real hash, which no other installation has.
    if (described) await this.deliver({ ...described, hash: next.hash });
    const reached = next ?? page.at(-1);
    return reached !== undefined && cursors.advance(name, this.holder, reached.position);
  }

  private wants({ stream, type }: StoredEvent): boolean {
    const { events, clusters = [DEFAULT_CLUSTER], namespaces } = this.target;
    if (!events.includes(type) || !isRolloutStream(stream)) return false;
    const { cluster, namespace } = parseRolloutId(stream);
    return (
      clusters.some((each) => coversCluster(each, cluster)) &&
      (namespaces?.includes(namespace) ?? true)
    );
  }

  private async deliver(event: DescribedEvent): Promise<void> {
    const request = requestFor(this.target, event, Date.now());
    const reply = await this.options.send(request, AbortSignal.timeout(TIMEOUT_MS));
    const { status } = reply;
    if (NEVER_TAKEN.includes(status)) {
      this.options.onTrouble(
        this.target.name,
        `it answered ${status}, so position ${event.position} is left out`,
      );
    } else assertTaken(reply);
  }
}
