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
  private readonly links = new Map<string, Link>();
  private readonly faults: string[] = [];
  private last = { position: '0', seal: '' };
  private events = 0;
  private metHead: boolean;

  constructor(private readonly expected: Expectations = {}) {
    this.metHead = !expected.head || expected.head === this.head;
  }

  take(row: SealedRow): void {
    const { position, stream, version, hash, seal } = row;
    const fault = this.faultOf(row);
    if (fault) this.note(`position ${position} (${stream}, version ${version}): ${fault}`);
    this.links.set(stream, { version, hash });
    this.last = { position, seal };
    this.events++;
    this.metHead ||= this.head === this.expected.head;
  }

  finish(): Verification {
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

  private faultOf(row: SealedRow): string | undefined {
    const previous = this.links.get(row.stream) ?? START;
    if (row.version !== previous.version + 1)
      return `version ${previous.version + 1} should come here, and is removed or out of order`;
    if (hashOf(previous.hash, row) !== row.hash) return 'the event has been edited';
    if (Number(row.position) <= Number(this.last.position)) return 'the event is out of order';
    if (this.expected.partial || sealOf(this.last.seal, row) === row.seal) return undefined;
    return 'the event that came before it in the log is removed, rewritten or out of order';
  }

  private note(fault: string): void {
    if (this.faults.length < MOST_FAULTS) this.faults.push(fault);
  }
}
