import type { MetricSeries, Timeline, TrafficPoint } from '@sluice/client';
import {
  containersOf,
  decodeEvent,
  describeEvent,
  displayNameOf,
  type Hash,
  isAtRest,
  kindOf,
  type ReleaseEnd,
  releasesEndedBy,
  type Rollout,
  type RolloutEvent,
  trafficOf,
} from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';
import { foldOne } from '@sluice/saga';
import { type Dated, drainBeganAt } from './drain-start';
import { revisionNamedBy } from './entries';
import { iso } from './event-describer';
import type { History } from './history';
import { numberIn, thresholdsOf } from './thresholds';

type Growing<Type> = {
  -readonly [Key in keyof Type]: Type[Key] extends readonly (infer Item)[] ? Item[] : Type[Key];
};

type Draft = Growing<Omit<Timeline, 'metrics'>> & {
  readonly metrics: (Growing<MetricSeries> & { readonly run: string })[];
  readonly version: number;
  /** What is still to be written into it, in order. */
  readonly notes: (() => void)[];
};

/** These are in the history, and are no part of a release. */
const ASIDES: readonly RolloutEvent['type'][] = [
  'CommandIgnored',
  'CommandRefused',
  'ObjectRead',
  'SpecApplied',
  'ImageOffered',
  'RevisionPruned',
];

export interface Release {
  /** The one at which it was asked for. */
  readonly version: number;
  /** Putting events into words is most of the work, so it is done only for the releases that are read. */
  readonly timeline: () => Timeline;
}

/** Oldest first. No release is partly archived. */
export function releasesIn({ base, events }: History): readonly Release[] {
  const releases = new Releases();
  let state = base;
  for (const [index, stored] of events.entries()) {
    const [before, next] = [state, events[index + 1]];
    state = foldOne(before, stored);
    releases.take(stored, before, state, next && decodeEvent(next));
  }
  return releases.all.map((draft) => ({ version: draft.version, timeline: () => finish(draft) }));
}

function finish(draft: Draft): Timeline {
  for (const note of draft.notes.splice(0)) note();
  const { metrics, version, notes, ...timeline } = draft;
  return { ...timeline, metrics: metrics.map(({ run, ...series }) => series) };
}

class Releases {
  readonly all: Draft[] = [];
  private readonly past: Dated[] = [];
  /** Those that are waiting or running. */
  private open: Draft[] = [];
  /** The last to have started. It keeps the steps that follow its end, until the rollout rests. */
  private latest: Draft | undefined;
  /** The last to have been cut short, whose compensation may outlast the start of the next. */
  private withdrawn: Draft | undefined;
  /** By revision: the release that replaced it, whose clean-up may outlast the start of the next. */
  private readonly replacedBy = new Map<Hash, Draft>();

  take(
    stored: StoredEvent,
    before: Rollout | undefined,
    after: Rollout,
    next: RolloutEvent | undefined,
  ): void {
    const [event, { at, version }] = [decodeEvent(stored), stored];
    const place = (): Place => ({ version, at: iso(at) });
    this.noteRequest(stored, after);
    this.noteTurn(event, before, at);
    const mayCompensate = 'compensation' in event || before?.compensating;
    const isCompensation = mayCompensate && describeEvent(event, before).compensation;
    const owner = isCompensation ? this.withdrawn : this.ownerOf(event);
    if (owner && !ASIDES.includes(event.type)) {
      const beganAt = drainBeganAt(this.past, event);
      owner.notes.push(() => noteEntry(owner, stored, before, beganAt));
    }
    this.past.push({ ...event, at });
    const { latest, withdrawn } = this;
    latest?.notes.push(() => noteAnalysis(latest, event, place()));
    for (const draft of new Set([latest, withdrawn]))
      draft?.notes.push(() => noteTraffic(draft, after, place()));
    const ends = before && this.open.length > 0 ? releasesEndedBy(event, before, after) : [];
    for (const draft of this.open)
      this.noteOutcome(draft, outcomeOf(draft.hash, after, ends, next), at);
    if (this.latest?.endedAt && isAtRest(after)) this.latest = this.withdrawn = undefined;
  }

  private ownerOf(event: RolloutEvent): Draft | undefined {
    const subject = this.subjectOf(event);
    // Asking for the stable revision again starts no release.
    if (event.type === 'RevisionRequested') return subject;
    const replacer = event.type === 'ScaledDown' ? this.replacedBy.get(event.revision) : undefined;
    return replacer ?? subject ?? this.latest;
  }

  private subjectOf(event: RolloutEvent): Draft | undefined {
    const hash = revisionNamedBy(event);
    return this.open.find((draft) => draft.hash === hash);
  }

  private noteTurn(event: RolloutEvent, before: Rollout | undefined, at: number): void {
    const subject = this.subjectOf(event);
    if (!subject) return;
    if (event.type === 'ReleaseStarted') {
      subject.startedAt ??= iso(at);
      this.latest = subject;
      this.replacedBy.delete(subject.hash);
      if (this.withdrawn?.hash === subject.hash) this.withdrawn = undefined;
    } else if (event.type === 'RolledBack') {
      // Its steps are all compensations.
      subject.startedAt ??= iso(at);
      this.latest = this.withdrawn = subject;
    } else if (event.type === 'ReleasePromoted' && before?.stable) {
      this.replacedBy.set(before.stable, subject);
    }
  }

  private noteRequest(
    { at, version, origin: { actor, reason } }: StoredEvent,
    state: Rollout,
  ): void {
    const revision = state.revisions[state.waiting?.revision ?? ''];
    if (!revision || this.open.some(({ hash }) => hash === revision.hash)) return;
    const images = containersOf(revision.template).map(({ image }) => image);
    // Which container matters may show only once a second revision has changed it.
    const [first, second] = this.all;
    const earlier = first && !second && state.revisions[first.hash];
    if (first && earlier) first.displayName = displayNameOf(state, earlier);
    const draft: Draft = {
      revision: revision.number,
      hash: revision.hash,
      displayName: displayNameOf(state, revision),
      images,
      actor,
      reason,
      outcome: 'waiting',
      requestedAt: iso(at),
      entries: [],
      traffic: [],
      metrics: [],
      version,
      notes: [],
    };
    this.all.push(draft);
    this.open.push(draft);
  }

  private noteOutcome(draft: Draft, outcome: Timeline['outcome'], at: number): void {
    const isCutShort = !['running', 'promoted', 'rolledBack'].includes(outcome);
    if (draft.outcome === 'running' && isCutShort) this.withdrawn = draft;
    draft.outcome = outcome;
    if (outcome === 'waiting' || outcome === 'running') return;
    draft.endedAt = iso(at);
    this.open = this.open.filter((other) => other !== draft);
  }
}

function outcomeOf(
  hash: Hash,
  after: Rollout,
  ends: readonly ReleaseEnd[],
  next: RolloutEvent | undefined,
): Timeline['outcome'] {
  const outcome = ends.find(({ revision }) => revision === hash)?.outcome;
  // New wiring withdraws a release only to start it again.
  const isRestarted =
    outcome === 'superseded' && next?.type === 'RetryRequested' && next.revision === hash;
  return isRestarted || after.waiting?.revision === hash ? 'waiting' : (outcome ?? 'running');
}

type Place = Pick<TrafficPoint, 'version' | 'at'>;

function noteEntry(
  draft: Draft,
  stored: StoredEvent,
  before: Rollout | undefined,
  drainSince: number | undefined,
): void {
  const [event, at, { version, origin }] = [decodeEvent(stored), iso(stored.at), stored];
  const tookMs = stored.at - Date.parse(draft.entries.at(-1)?.at ?? at);
  const evidence = 'evidence' in event ? event.evidence : undefined;
  const drainMs = drainSince === undefined ? undefined : stored.at - drainSince;
  const facts = { ...describeEvent(event, before), ...origin, tookMs, drainMs, evidence };
  draft.entries.push({ version, at, type: event.type, ...facts });
  if (drainMs !== undefined) draft.drainMs = Math.max(drainMs, draft.drainMs ?? 0);
}

function noteTraffic({ hash, traffic }: Draft, state: Rollout, place: Place): void {
  const [now, last] = [trafficOf(state, hash), traffic.at(-1)];
  if (now && (now.written !== last?.written || now.verified !== last.verified))
    traffic.push({ ...place, ...now });
}

function noteAnalysis(draft: Draft, event: RolloutEvent, place: Place): void {
  if (event.type === 'AnalysisStarted') {
    for (const { name, dryRun, successCondition, failureCondition } of event.metrics) {
      const thresholds = thresholdsOf([successCondition, failureCondition]);
      const about = { name, dryRun, successCondition, failureCondition, thresholds };
      draft.metrics.push({ ...about, run: event.run, kind: kindOf(event.slot), points: [] });
    }
  } else if (event.type === 'MeasurementTaken') {
    const { run, metric, measurement } = event;
    const series = draft.metrics.find((each) => each.run === run && each.name === metric);
    series?.points.push({ ...place, ...measurement, number: numberIn(measurement.value) });
  }
}
