import {
  type Append,
  type Documents,
  DuplicateReceipt,
  type EventLog,
  type FinishedPass,
  type Lease,
  LogUnavailable,
  type Note,
  type Read,
  type Receipt,
  type ReconcileSchedule,
  type SharedCache,
  type Slice,
  type Stamp,
  type StoredEvent,
  VersionConflict,
} from '@sluice/event-store';
import { shortHash, type Clock } from '@sluice/lab-world';

interface Stream {
  readonly name: string;
  readonly events: StoredEvent[];
  dueAt: number;
  woken: boolean;
  token: number;
  claimedAt?: number;
  leasedUntil?: number;
  report?: string;
}

/** What a database keeps of a value. */
const asStored = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;
const receiptKey = (scope: string, key: string): string => JSON.stringify([scope, key]);
const claimableAt = ({ dueAt, leasedUntil = 0 }: Stream): number => Math.max(dueAt, leasedUntil);
const reportOf = ({ report }: Stream): unknown => (report ? JSON.parse(report) : undefined);

/** The event log, the schedule, the documents and the shared cache in memory, on any clock. */
export class MemoryStore implements EventLog, ReconcileSchedule, Documents, SharedCache {
  /** While this is false, every call rejects. */
  available = true;
  /** Called whenever `nextClaimAt` may have changed. */
  onScheduleChange: () => void = () => undefined;
  /** Every stream's events, in order. */
  readonly events: StoredEvent[] = [];
  private readonly table = new Map<string, Stream>();
  private readonly documents: string[] = [];
  private readonly notes = new Map<string, Omit<Note, 'now'>>();
  private readonly receipts = new Map<string, Receipt>();

  constructor(private readonly clock: Pick<Clock, 'now'>) {}

  /** Returns the function that takes the store back to how it is now. */
  backUp(): () => void {
    const events = [...this.events];
    const streams = [...this.table.values()].map((stream) => ({
      ...stream,
      events: [...stream.events],
    }));
    const [documents, receipts] = [[...this.documents], [...this.receipts]];
    return () => {
      this.events.splice(0, Infinity, ...events);
      this.documents.splice(0, Infinity, ...documents);
      for (const map of [this.table, this.receipts, this.notes]) map.clear();
      for (const stream of streams)
        this.table.set(stream.name, { ...stream, events: [...stream.events] });
      for (const [key, receipt] of receipts) this.receipts.set(key, receipt);
      this.onScheduleChange();
    };
  }

  get isLeased(): boolean {
    return [...this.table.values()].some(({ leasedUntil }) => leasedUntil !== undefined);
  }

  /** When a sweep would first find work, so that the model need not poll. */
  get nextClaimAt(): number {
    let next = Infinity;
    for (const stream of this.table.values()) next = Math.min(next, claimableAt(stream));
    return next;
  }

  get nextDueAt(): number {
    return Math.min(...[...this.table.values()].map(({ dueAt }) => dueAt));
  }

  async read(stream: string, afterVersion: number, limit = Infinity): Promise<Slice> {
    const now = this.connect();
    const events = this.table.get(stream)?.events ?? [];
    const baseHash = events[afterVersion - 1]?.hash;
    return {
      events: events.slice(afterVersion, afterVersion + limit),
      version: events.length,
      baseHash,
      now,
    };
  }

  readMany(reads: readonly Read[]): Promise<readonly Slice[]> {
    return Promise.all(
      reads.map(({ stream, afterVersion, limit }) => this.read(stream, afterVersion, limit)),
    );
  }

  async lastPosition(): Promise<number> {
    this.connect();
    return this.events.length;
  }

  async append(append: Append): Promise<readonly StoredEvent[]> {
    const { stream: name, expectedVersion, expectedHash, origin, receipt } = append;
    const at = this.connect();
    const stream = this.table.get(name) ?? { name, events: [], dueAt: at, woken: false, token: 0 };
    const isOtherHistory = expectedHash && expectedHash !== stream.events.at(-1)?.hash;
    if (stream.events.length !== expectedVersion || isOtherHistory)
      throw new VersionConflict(name, expectedVersion);
    if (receipt) {
      const key = receiptKey(receipt.scope, receipt.key);
      if (this.receipts.has(key)) throw new DuplicateReceipt();
      this.receipts.set(key, asStored(receipt));
    }
    for (const { type, schemaVersion, data, happenedAt } of append.events) {
      const [version, position] = [stream.events.length + 1, this.events.length + 1];
      const hash = shortHash(`${stream.events.at(-1)?.hash} ${position} ${at} ${type}`);
      const place = { stream: name, version, position, at: happenedAt ?? at, origin, hash };
      const recordedAt = happenedAt && at;
      const event = { type, schemaVersion, data: asStored(data), ...place, recordedAt };
      stream.events.push(event);
      this.events.push(event);
    }
    this.table.set(name, stream);
    this.schedule(stream, Math.min(stream.dueAt, at));
    return stream.events.slice(expectedVersion);
  }

  async receipt(scope: string, key: string): Promise<Receipt | undefined> {
    this.connect();
    return this.receipts.get(receiptKey(scope, key));
  }

  async feed(afterPosition: number, limit: number): Promise<readonly StoredEvent[]> {
    this.connect();
    return this.events.slice(afterPosition, afterPosition + limit);
  }

  async streams(prefix: string): Promise<readonly string[]> {
    this.connect();
    return [...this.table.keys()].filter((name) => name.startsWith(prefix)).sort();
  }

  async existing(names: readonly string[]): Promise<readonly string[]> {
    this.connect();
    return names.filter((name) => this.table.has(name));
  }

  async wake(names: readonly string[], agesMs: readonly number[] = []): Promise<readonly string[]> {
    const now = this.connect();
    const isNews = (name: string, n: number): boolean =>
      (this.table.get(name)?.claimedAt ?? -Infinity) <= now - (agesMs[n] ?? 0);
    const asleep = names
      .filter(isNews)
      .flatMap((name) => this.table.get(name) ?? [])
      .filter(({ woken }) => !woken);
    for (const stream of asleep) {
      stream.woken = true;
      this.schedule(stream, Math.min(stream.dueAt, now));
    }
    return asleep.filter(({ leasedUntil }) => leasedUntil === undefined).map(({ name }) => name);
  }

  async due(limit: number): Promise<readonly string[]> {
    const now = this.connect();
    const taken = new Map<string | undefined, number>();
    const isWithinLimit = (name: string): boolean => {
      const group = /^(@[^/]*\/)?([^:/]*:)?/.exec(name)?.[0];
      const place = (taken.get(group) ?? 0) + 1;
      taken.set(group, place);
      return place <= limit;
    };
    return [...this.table.values()]
      .filter((stream) => claimableAt(stream) <= now)
      .sort((a, b) => a.dueAt - b.dueAt || (a.name < b.name ? -1 : 1))
      .map(({ name }) => name)
      .filter(isWithinLimit);
  }

  async claim(name: string, leaseMs: number): Promise<Lease | undefined> {
    const now = this.connect();
    const stream = this.table.get(name);
    if (!stream || claimableAt(stream) > now) return undefined;
    stream.woken = false;
    stream.claimedAt = now;
    stream.leasedUntil = now + leaseMs;
    this.onScheduleChange();
    return { stream: name, token: ++stream.token, report: reportOf(stream) };
  }

  async finish(lease: Lease, pass: FinishedPass): Promise<number | undefined> {
    const now = this.connect();
    const stream = this.table.get(lease.stream);
    if (stream?.token !== lease.token || stream.leasedUntil === undefined) return undefined;
    const stale = stream.woken || stream.events.length > (pass.version ?? Infinity);
    const dueInMs = stale ? 0 : Math.max(0, Math.ceil(pass.dueInMs));
    stream.leasedUntil = undefined;
    stream.report = JSON.stringify(pass.report);
    this.schedule(stream, now + dueInMs);
    return dueInMs;
  }

  async report(name: string): Promise<unknown> {
    this.connect();
    const stream = this.table.get(name);
    return stream && reportOf(stream);
  }

  reports(names: readonly string[]): Promise<readonly unknown[]> {
    return Promise.all(names.map((name) => this.report(name)));
  }

  async stamps(): Promise<ReadonlyMap<string, Stamp>> {
    const stampOf = ({ events = [], report }: Partial<Stream> = {}): Stamp => ({
      version: events.length,
      text: `${events.length} ${report}`,
    });
    return new Map((await this.streams('')).map((name) => [name, stampOf(this.table.get(name))]));
  }

  async put(value: unknown): Promise<string> {
    this.connect();
    const text = JSON.stringify(value);
    if (!this.documents.includes(text)) this.documents.push(text);
    return String(this.documents.indexOf(text));
  }

  async get(id: string): Promise<unknown> {
    this.connect();
    const text = this.documents[Number(id)];
    return text && JSON.parse(text);
  }

  async look(key: string): Promise<Note> {
    return { value: undefined, version: 0, ...this.notes.get(key), now: this.connect() };
  }

  async post(key: string, { version }: Note, value: unknown): Promise<boolean> {
    this.connect();
    if ((this.notes.get(key)?.version ?? version) !== version) return false;
    this.notes.set(key, { value, version: version + 1 });
    return true;
  }

  private schedule(stream: Stream, dueAt: number): void {
    stream.dueAt = dueAt;
    this.onScheduleChange();
  }

  private connect(): number {
    if (!this.available) throw new LogUnavailable('the database is away');
    return this.clock.now();
  }
}
