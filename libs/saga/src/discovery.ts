import { parseRolloutId } from '@sluice/domain';
import { CorruptStream, type EventLog } from '@sluice/event-store';
import { NamedOtherwise } from './ports';
import type { Recovery } from './recovery';

export interface DiscoveryOptions {
  readonly log: Pick<EventLog, 'existing'>;
  readonly recovery: Pick<Recovery, 'catchUp'>;
  /** Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  wake(stream: string): void;
  sleep(ms: number): Promise<void>;
  onError(stream: string, error: unknown): void;
}

/** Lets a watch finish listing, so that the log is asked once. */
const QUIET_MS = 100;
const RETRY_MS = 1000;

/** Finds the rollouts that have a checkpoint and no stream: those that a lost or older log lacks. */
export class Discovery {
  /** The streams that have a checkpoint. */
  readonly known = new Set<string>();
  private readonly unchecked = new Set<string>();
  private isBusy = false;

  constructor(private readonly options: DiscoveryOptions) {}

  readonly found = (stream: string): void => {
    const { namespaces } = this.options;
    if (this.known.has(stream) || namespaces?.includes(parseRolloutId(stream).namespace) === false)
      return;
    this.known.add(stream);
    this.check([stream]);
  };

  /** A database that has been away may have come back with less. */
  checkAll(): void {
    for (const stream of this.known) this.options.wake(stream);
    this.check(this.known);
  }

  private check(streams: Iterable<string>): void {
    for (const stream of streams) this.unchecked.add(stream);
    if (!this.isBusy) void this.run();
  }

  private async run(): Promise<void> {
    this.isBusy = true;
    for (let pause = QUIET_MS; this.unchecked.size > 0; pause = RETRY_MS) {
      await this.options.sleep(pause);
      const asked = [...this.unchecked];
      // An outage is told of elsewhere.
      const logged = await this.options.log.existing(asked).catch(() => undefined);
      if (!logged) continue;
      for (const stream of logged) this.unchecked.delete(stream);
      for (const stream of asked) if (this.unchecked.has(stream)) await this.begin(stream);
    }
    this.isBusy = false;
  }

  private async begin(stream: string): Promise<void> {
    const { recovery, wake, onError } = this.options;
    try {
      await recovery.catchUp(parseRolloutId(stream));
      this.unchecked.delete(stream);
      wake(stream);
    } catch (error) {
      if (error instanceof CorruptStream || error instanceof NamedOtherwise)
        this.unchecked.delete(stream);
      onError(stream, error);
    }
  }
}
