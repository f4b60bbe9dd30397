import { createHash } from 'node:crypto';
import { hashOf, sealOf, type EventRow, type Link } from './postgres/event-row';

export type SealedRow = EventRow & { readonly seal: string };

export interface Verification {
  readonly intact: boolean;
  readonly events: number;
  readonly head: string;
  readonly faults: readonly string[];
}

export interface Expectations {
  /** What an earlier verification gave. */
  readonly head?: string | undefined;
  /** The last event that each stream is recorded to have. */
  readonly streams?: ReadonlyMap<string, Link>;
  /** Whole streams have been left out on purpose, so the seals cannot be followed. */
  readonly partial?: boolean | undefined;
  /** Up to this head some events have left, so the seals can be followed only from there. */
  readonly archived?: Archived | undefined;
}

interface Archived {
  readonly head: string;
  /** Of the events that are left up to there. Absent while they are being deleted. */
  readonly digest: string | undefined;
  /** Where streams begin. An export does not say. */
  readonly bases?: ReadonlyMap<string, Link>;
}

/** A position, and the seal of the event there. */
export const HEAD = /^(0:|[1-9]\d{0,14}:[0-9a-f]{64})$/;

const MOST_FAULTS = 100;
const START: Link = { version: 0, hash: '' };

/**
 * Follows both chains through a log, given in order. After a fault it goes on from what the row
 * says, so that each change is reported where it was made.
 */
export class Verifier {
  private readonly links: Map<string, Link>;
  private readonly archivedThrough: number;
  private readonly leftOfArchived = createHash('sha256');
  private readonly faults: string[] = [];
  private last = { position: '0', seal: '' };
  private events = 0;
  private metHead: boolean;

  constructor(private readonly expected: Expectations = {}) {
    this.links = new Map(expected.archived?.bases);
    this.archivedThrough = parseInt(expected.archived?.head ?? '0');
    this.metHead = !expected.head || expected.head === this.head;
  }

  /** `file` is named in a fault. */
  take(row: SealedRow & { readonly file?: string | undefined }): void {
    const { file, position, stream, version, at, body, hash, seal } = row;
    const fault = this.faultOf(row);
    const place = `${file ? `${file}: ` : ''}position ${position} (${stream}, version ${version})`;
    if (fault) this.note(`${place}: ${fault}`);
    if (this.isArchived(row))
      this.leftOfArchived.update(JSON.stringify([position, stream, version, at, body, hash, seal]));
    this.links.set(stream, { version, hash });
    this.last = { position, seal };
    this.events++;
    this.metHead ||= this.head === this.expected.head;
  }

  /** Covers the events that it has taken from up to the archived head. */
  digestOfArchived(): string {
    return this.leftOfArchived.copy().digest('hex');
  }

  finish(): Verification {
    const { digest } = this.expected.archived ?? {};
    if (digest && digest !== this.digestOfArchived())
      this.note(
        `the events up to position ${this.archivedThrough} are not those that archiving has left`,
      );
    for (const [stream, recorded] of this.expected.streams ?? []) {
      const { version, hash } = this.links.get(stream) ?? START;
      if (version < recorded.version)
        this.note(`${stream} ends at version ${version}, and should reach ${recorded.version}`);
      else if (version === recorded.version && hash !== recorded.hash)
        this.note(`${stream} does not end with the event that it is recorded to end with`);
    }
    if (!this.metHead) {
      const position = parseInt(this.expected.head ?? '');
      this.note(
        Number(this.last.position) < position
          ? `the log is cut short: it ends at position ${this.last.position}, and the saved head is at ${position}`
          : `the log has been rewritten at or before position ${position}, where the saved head is`,
      );
    }
    const { events, head, faults } = this;
    return { intact: faults.length === 0, events, head, faults };
  }

  private get head(): string {
    return `${this.last.position}:${this.last.seal}`;
  }

  private isArchived({ position }: Pick<SealedRow, 'position'>): boolean {
    return this.archivedThrough > 0 && Number(position) <= this.archivedThrough;
  }

  private faultOf(row: SealedRow): string | undefined {
    const { archived, partial } = this.expected;
    // Nothing says what came before the first event that is left of a stream. The digest covers it.
    if (this.isArchived(row) && !archived?.bases && !this.links.has(row.stream)) return undefined;
    const previous = this.links.get(row.stream) ?? START;
    if (row.version !== previous.version + 1)
      return `version ${previous.version + 1} should come here, and is removed or out of order`;
    if (hashOf(previous.hash, row) !== row.hash) return 'the event has been edited';
    if (Number(row.position) <= Number(this.last.position)) return 'the event is out of order';
    if (partial || this.isArchived(row)) return undefined;
    const [, seal = this.last.seal] =
      (this.isArchived(this.last) && archived?.head.split(':')) || [];
    if (sealOf(seal, row) === row.seal) return undefined;
    return 'the event that came before it in the log is removed, rewritten or out of order';
  }

  private note(fault: string): void {
    if (this.faults.length < MOST_FAULTS) this.faults.push(fault);
  }
}
