import {
  type Checkpoint,
  type Command,
  decodeEvent,
  type Divergence,
  formatRolloutId,
  type Freeze,
  isOutdated,
  offlineCount,
  restore,
  type Rollout,
  type RolloutId,
  same,
  savedRolloutOf,
} from '@sluice/domain';
import { type StoredEvent, unlessOutrun } from '@sluice/event-store';
import { CHECKPOINT, SAGA } from './origins';
import { onlyUnavailable, type CheckpointView, type Cluster } from './ports';
import type { Loaded, RolloutRepository } from './rollout-repository';

/** An installation that is running hears of a claim through its watch, and refuses it at once. */
const CLAIM_MS = 10_000;
/** One that has refused before is given time for a restart as well. */
const RENEWED_CLAIM_MS = 60_000;
/** The other installation may have been removed since. */
const CLAIM_AGAIN_MS = 300_000;
const COMMAND_PATIENCE_MS = 500;
/** No restore is as quick as this, so a burst of commands reads the cluster once. */
const CHECKED_FOR_MS = 3000;
/**
 * An offline scale or abort can come at any moment. Its time is known only to within a second or
 * two, so a command that would reverse it has to find it first, or it could be taken for the earlier.
 */
const REVERSES_OFFLINE_COMMAND = new Set<Command['type'] | undefined>(['scale', 'apply', 'retry']);
/** Commands that come this close together leave no time for an outage between them. */
const BURST_GAP_MS = 250;
/** The API server tells its time in whole seconds. Evidence must never seem older than it is. */
const CLOCK_STEP_MS = 1000;

export type Standing =
  /** The log has all that the checkpoint has, and this installation may write. */
  | { readonly kind: 'current' }
  /** The log has changed, so it is to be loaded again. */
  | { readonly kind: 'changed' }
  /** Another installation may be running the rollout. */
  | { readonly kind: 'claiming'; readonly until: number };

interface Saving {
  readonly willWrite?: boolean;
  readonly namespaceFreeze?: Freeze | undefined;
}

const CURRENT = { kind: 'current' } as const;
const CHANGED = { kind: 'changed' } as const;

/**
 * Keeps a rollout's log and its checkpoint together. A checkpoint that is not from this log means a
 * restore, a lost database or a second installation, and only waiting for an answer tells which.
 */
export class Recovery {
  private readonly recentlyChecked = new Set<string>();
  /** The pause after each stream's latest command, until it is over. */
  private readonly bursts = new Map<string, Promise<void>>();

  constructor(
    private readonly repository: RolloutRepository,
    private readonly cluster: Pick<Cluster, 'checkpoint' | 'now'>,
    private readonly instance: string,
  ) {}

  /** Brings the log up to the checkpoint, and begins the stream if need be. It writes no object. */
  async catchUp(id: RolloutId): Promise<void> {
    for (;;) {
      const loaded = await this.repository.load(id);
      const view = await this.cluster.checkpoint(id);
      const { latest } = view;
      if (latest?.instance !== this.instance || loaded.state?.claim === 'refused') return;
      if (!loaded.state && isRemoved(latest.rollout)) return;
      const isForeign = !(await this.repository.holds(id, latest.log));
      if (!(await this.restore(id, loaded, view, isForeign))) return;
    }
  }

  /**
   * A log that has just been restored would take a real change for none, or find no release to
   * abort. A cluster that is slow or away holds no command up: a pass then decides it again.
   */
  async beforeCommand(
    id: RolloutId,
    type: Command['type'] | undefined,
    sleep: (ms: number) => Promise<void>,
  ): Promise<void> {
    const stream = formatRolloutId(id);
    const maySkip = this.bursts.has(stream) || !REVERSES_OFFLINE_COMMAND.has(type);
    const gap: Promise<void> = sleep(BURST_GAP_MS).then(() => {
      if (this.bursts.get(stream) === gap) this.bursts.delete(stream);
    });
    this.bursts.set(stream, gap);
    if (maySkip && this.recentlyChecked.has(stream)) return;
    await Promise.race([this.catchUp(id).catch(onlyUnavailable), sleep(COMMAND_PATIENCE_MS)]);
    this.recentlyChecked.add(stream);
    void sleep(CHECKED_FOR_MS).then(() => this.recentlyChecked.delete(stream));
  }

  /** What a pass has to settle before it plans. It rejects as a write to the cluster does. */
  async reconcile(id: RolloutId, loaded: Loaded, view: CheckpointView): Promise<Standing> {
    const { latest } = view;
    const isForeign = !!latest && !(await this.repository.holds(id, latest.log));
    // Another worker of this installation has got further.
    if (latest && !isForeign && latest.log.version > loaded.version) return CHANGED;
    // An object's label says whose it is, so a checkpoint of another instance is only left over.
    const isLabelled = loaded.state && (loaded.state.owner ?? isRemoved(loaded.state));
    if (isForeign && latest.instance !== this.instance && isLabelled) return CURRENT;
    if (latest && isForeign && !isRemoved(latest.rollout)) {
      const claiming = await this.claim(id, loaded, view, latest);
      if (claiming) return claiming;
    }
    if (await this.restore(id, loaded, view, isForeign)) return CHANGED;
    if (loaded.state?.claim) return this.record(id, loaded, 'ClaimWon');
    return CURRENT;
  }

  /** Rule 8: this comes before any write that rests on the state. */
  async save(
    loaded: Loaded & { readonly state: Rollout },
    view: CheckpointView,
    { willWrite = false, namespaceFreeze }: Saving = {},
  ): Promise<void> {
    const { state, version, hash, now } = loaded;
    const { latest } = view;
    const own = latest && (await this.repository.holds(state.id, latest.log)) ? latest : undefined;
    // Another controller may have it by now, so only a checkpoint that would bring it back is replaced.
    if (isRemoved(state) && (!own || isRemoved(own.rollout))) return;
    const isCurrent =
      own?.instance === this.instance &&
      offlineCount(own) === 0 &&
      own.claim?.isRefused !== false &&
      !isOutdated(own, state, willWrite) &&
      same(own.namespaceFreeze, namespaceFreeze) &&
      view.isKeptOn(state.stable);
    if (isCurrent) return;
    await view.write({
      instance: this.instance,
      log: { version, hash, at: now },
      rollout: savedRolloutOf(state, view.templates),
      namespaceFreeze,
      offline: { folded: 0, events: [] },
      claim: own?.claim && { ...own.claim, isRefused: true },
    });
  }

  /**
   * Undefined once the claim has stood for long enough. What is done depends on the checkpoint's:
   *
   *     none, or refused long ago or to another log   write one
   *     open                                          wait until it has stood for long enough
   *     refused to this log                           stand back
   */
  private async claim(
    id: RolloutId,
    loaded: Loaded,
    view: CheckpointView,
    checkpoint: Checkpoint,
  ): Promise<Standing | undefined> {
    const { claim } = checkpoint;
    const { state, version, hash, now } = loaded;
    const wasRefused = state?.claim === 'refused';
    const isRefused = claim?.isRefused && (wasRefused || (await this.repository.holds(id, claim)));
    if (isRefused && now < claim.at + CLAIM_AGAIN_MS) {
      const until = claim.at + CLAIM_AGAIN_MS;
      return wasRefused ? { kind: 'claiming', until } : this.record(id, loaded, 'ClaimRefused');
    }
    const at = claim?.isRefused === false ? claim.at : undefined;
    const until = (at ?? now) + (wasRefused ? RENEWED_CLAIM_MS : CLAIM_MS);
    if (now >= until) return undefined;
    // Meanwhile, people see the true state and give their commands against it.
    if (!wasRefused && (await this.restore(id, loaded, view, true))) return CHANGED;
    if (at === undefined)
      await view.write({ ...checkpoint, claim: { version, hash, at: now, isRefused: false } });
    return { kind: 'claiming', until };
  }

  /** Says whether `loaded` was behind, the checkpoint or the log itself. */
  private async restore(
    id: RolloutId,
    loaded: Loaded,
    view: CheckpointView,
    isForeign: boolean,
  ): Promise<boolean> {
    const { latest: checkpoint } = view;
    if (!checkpoint || (!isForeign && offlineCount(checkpoint) === 0)) return false;
    const { archived, events } = await this.repository.eventsAfter(
      id,
      isForeign ? 0 : checkpoint.log.version,
    );
    if ((events.at(-1)?.version ?? 0) > loaded.version) return true;
    const imported = importedOf(events, checkpoint) ?? archived.imports[checkpoint.log.hash];
    if (imported !== undefined && imported >= offlineCount(checkpoint)) return false;
    const later = laterThan(checkpoint, events, isForeign, archived.imports[checkpoint.log.hash]);
    const clusterNow = offlineCount(checkpoint) > 0 ? await this.cluster.now() : undefined;
    const now = await this.repository.now();
    const skewMs = now - (clusterNow ?? now) + CLOCK_STEP_MS;
    const found: Divergence = {
      checkpoint,
      templates: view.templates,
      isForeign,
      imported: imported ?? 0,
      later,
      skewMs,
    };
    const gates = await this.repository.gates.beforeStart(id);
    const restoring = restore(loaded.state, found, { id, now, ...gates });
    await unlessOutrun(this.repository.appendDated(id, loaded, restoring, CHECKPOINT));
    return true;
  }

  private async record(
    id: RolloutId,
    loaded: Loaded,
    type: 'ClaimWon' | 'ClaimRefused',
  ): Promise<Standing> {
    await unlessOutrun(this.repository.append(id, loaded, [{ type }], SAGA));
    return CHANGED;
  }
}

function isRemoved({ standing }: Rollout | Checkpoint['rollout']): boolean {
  return standing === 'removed';
}

/** How many offline events the log has of a checkpoint. Undefined if it has never taken it over. */
function importedOf(events: readonly StoredEvent[], { log }: Checkpoint): number | undefined {
  return events
    .filter(({ type }) => type === 'CheckpointRestored')
    .map(decodeEvent)
    .flatMap((event) =>
      event.type === 'CheckpointRestored' && event.log.hash === log.hash ? event.offline : [],
    )
    .at(-1);
}

/** The log's own events since the checkpoint was made, without those of any earlier catching up. */
function laterThan(
  checkpoint: Checkpoint,
  events: readonly StoredEvent[],
  isForeign: boolean,
  archived = 0,
): Divergence['later'] {
  let imported = archived;
  return events.flatMap((each) => {
    imported = importedOf([each], checkpoint) ?? imported;
    const { source } = each.origin;
    if (source === CHECKPOINT.source || (isForeign && each.at <= checkpoint.log.at)) return [];
    return { event: decodeEvent(each), at: each.at, source, imported };
  });
}
