// Whatever is read from the log for a caller passes through here first. Histories, timelines, replays
// and statuses are made from what comes out, so they cannot show more.
import type { AuditEntry } from '@sluice/client';
import {
  decodeEvent,
  describeEvent,
  isRolloutStream,
  parseRolloutId,
  parseStandaloneId,
  type Place,
  type Report,
  type Rollout,
  type RolloutEvent,
  type RolloutId,
  type RunStart,
} from '@sluice/domain';
import {
  CorruptStream,
  type Documents,
  type EventLog,
  type NewEvent,
  type StoredEvent,
} from '@sluice/event-store';
import { MASK, withoutLiterals } from './literals';
import { withoutLiteralsOf } from './quotations';
import { RunIndex } from './run-index';
import { mergedTemplates, RunMask, type Templates } from './run-mask';

/** The events whose text may quote an argument. */
export const QUOTING: readonly string[] = [
  'AnalysisStarted',
  'MeasurementTaken',
  'AnalysisEnded',
  'ReleaseAborted',
] satisfies RolloutEvent['type'][];

const DOCUMENTS_KEPT = 1000;

type Placed = NewEvent & Pick<StoredEvent, 'stream' | 'version' | 'position'>;

export class Masks {
  /** A document never changes. */
  private readonly templates = new Map<string, Templates>();

  constructor(
    private readonly log: Pick<EventLog, 'read'>,
    private readonly documents: Pick<Documents, 'get'>,
  ) {}

  /** For one request or subscription. The namespace is absent for an event that has none. */
  for(seesAllOf: (place: Partial<Place>) => boolean): Mask {
    const maskOf = async (id: RolloutId, start: RunStart): Promise<RunMask> =>
      new RunMask(id, start, await this.templatesOf(start));
    return new Mask(seesAllOf, new RunIndex(this.log), maskOf);
  }

  private async templatesOf({ document, metrics }: RunStart): Promise<Templates | undefined> {
    // A run that comes from a checkpoint is a bare verdict, and its document may be lost.
    if (metrics.length === 0) return { metrics: [], args: [] };
    const kept = this.templates.get(document);
    if (kept) return kept;
    const { data } = mergedTemplates.safeParse(await this.documents.get(document));
    if (this.templates.size >= DOCUMENTS_KEPT) this.templates.clear();
    if (data) this.templates.set(document, data);
    return data;
  }
}

/** The log as one reader may see it. */
export class Mask {
  constructor(
    private readonly seesAllOf: (place: Partial<Place>) => boolean,
    private readonly runs: RunIndex,
    private readonly maskOf: (id: RolloutId, start: RunStart) => Promise<RunMask>,
  ) {}

  /** Of a rollout's stream. Rejects with `CorruptStream`. */
  async event(stored: StoredEvent): Promise<StoredEvent> {
    if (this.seesAllOf(parseRolloutId(stored.stream))) return stored;
    return { ...stored, data: await this.dataOf(stored), hash: standInFor(stored) };
  }

  async events(stored: readonly StoredEvent[]): Promise<readonly StoredEvent[]> {
    const masked = [];
    for (const event of stored) masked.push(await this.event(event));
    return masked;
  }

  async entries(entries: readonly AuditEntry[]): Promise<readonly AuditEntry[]> {
    const masked = [];
    for (const entry of entries)
      masked.push(this.seesAllOf(entry) ? entry : await this.entry(entry));
    return masked;
  }

  /** The state that masked events go on from. */
  async base(state: Rollout): Promise<Rollout> {
    if (this.seesAllOf(state.id)) return state;
    // Runs are masked by the arguments that they have, so the literals go last.
    return withoutLiterals((await this.standing(state, undefined)).state) as Rollout;
  }

  /** What a status is made from. */
  async standing(
    state: Rollout,
    report: Report | undefined,
  ): Promise<{ state: Rollout; report: Report | undefined }> {
    if (this.seesAllOf(state.id)) return { state, report };
    const runs = { ...state.runs };
    const masks: RunMask[] = [];
    for (const run of Object.values(state.runs)) {
      const mask = await this.maskOf(state.id, run);
      runs[run.slot] = mask.run(run);
      masks.push(mask);
    }
    const shown: Rollout = state.aborted
      ? {
          ...state,
          runs,
          aborted: { ...state.aborted, reason: RunMask.textOfAny(masks, state.aborted.reason) },
        }
      : { ...state, runs };
    // A freeze's reason is an approver's own text.
    if (!report?.wait || report.wait.step === 'freeze') return { state: shown, report };
    const { step, reason } = report.wait;
    // The pause after an inconclusive run repeats its verdict, and its report may outlast that run.
    const quotesRun =
      step === 'analysis' ||
      Object.values(state.runs).some(({ ended }) => ended && reason.includes(ended.reason)) ||
      masks.some((mask) => mask.isQuotedIn(reason));
    const text = quotesRun ? RunMask.textOfAny(masks, reason) : reason;
    const wait = { ...report.wait, reason: withoutLiteralsOf(state, text) };
    return { state: shown, report: { ...report, wait } };
  }

  private async entry(entry: AuditEntry): Promise<AuditEntry> {
    const stored = { ...entry, position: Number(entry.position), at: Date.parse(entry.at) };
    const marked = { ...entry, masked: true, hash: standInFor(stored), seal: standInFor(stored) };
    const withheld = {
      ...marked,
      data: MASK,
      summary: `${entry.type}, in a stream that is corrupt`,
    };
    if (entry.type === 'Unreadable') return withheld;
    if (parseStandaloneId(entry.stream)) return { ...marked, data: MASK };
    try {
      const data = await this.dataOf(stored);
      const summary = QUOTING.includes(entry.type) ? maskedSummary(stored, data) : entry.summary;
      return { ...marked, data, summary };
    } catch (error) {
      if (error instanceof CorruptStream) return withheld;
      throw error;
    }
  }

  private async dataOf(stored: Placed): Promise<unknown> {
    const data = withoutLiterals(stored.data);
    if (!QUOTING.includes(stored.type) || !isRolloutStream(stored.stream)) return data;
    const starts = await this.runs.runsAt(stored);
    const event = decodeEvent({ ...stored, data });
    const id = parseRolloutId(stored.stream);
    const quoted = starts.filter(({ run }) => !('run' in event) || event.run === run);
    const masks = await Promise.all(quoted.map((start) => this.maskOf(id, start)));
    const masked = withoutArguments(event, masks);
    if (!masked) throw new CorruptStream(stored.stream, stored.version, 'its run has not started');
    const { type, ...fields } = masked;
    return fields;
  }
}

function withoutArguments(
  event: RolloutEvent,
  masks: readonly RunMask[],
): RolloutEvent | undefined {
  const [mask] = masks;
  switch (event.type) {
    case 'AnalysisStarted':
      return mask && { ...event, metrics: mask.metrics };
    case 'MeasurementTaken': {
      const { metric, measurement } = event;
      return (
        mask && {
          ...event,
          metric: mask.name(metric),
          measurement: mask.measurement(metric, measurement),
        }
      );
    }
    case 'AnalysisEnded':
      return mask && { ...event, reason: mask.text(event.reason) };
    case 'ReleaseAborted':
      return { ...event, reason: RunMask.textOfAny(masks, event.reason) };
    default:
      return event;
  }
}

/**
 * The projection's summary, of the masked event. Its beginning names revisions, which takes the
 * rollout's state, so it is kept. Its end comes from the event alone, and is replaced.
 */
function maskedSummary(entry: NewEvent & { readonly summary: string }, data: unknown): string {
  const [recorded = '', masked = ''] = [entry, { ...entry, data }].map(
    (event) => describeEvent(decodeEvent(event), undefined).summary,
  );
  let same = 0;
  while (same < recorded.length && recorded[same] === masked[same]) same++;
  const end = recorded.slice(same);
  if (!entry.summary.endsWith(end)) return masked;
  return entry.summary.slice(0, entry.summary.length - end.length) + masked.slice(same);
}

/** A hash covers the masked values, so a guess at one could be checked against it, or any later one. */
function standInFor({ position, at }: Pick<StoredEvent, 'position' | 'at'>): string {
  return `masked-cannot-be-verified-${position}-${at}`;
}
