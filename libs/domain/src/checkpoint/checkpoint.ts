// A checkpoint is a rollout's state, kept on the cluster beside the pods that it is about. It is
// written before any write that rests on that state, so the cluster is never ahead of it. Workers go
// on from it while the database is away, and a log that has been restored or lost catches up with it.
import { inconclusiveRun, type Run, type Slot } from '../analysis';
import type { RolloutEvent } from '../events';
import { fingerprint } from '../fingerprint';
import type { Freeze } from '../freeze';
import { filterRecord, mapRecord } from '../records';
import type { Hash, Intent, Revision, Rollout } from '../rollout';
import type { PodTemplate } from '../spec';
import { withoutArgumentValues } from './argument-values';

/** Like an event, this shape is stored for ever. */
export interface Checkpoint {
  /** Of the Sluice that has written it. */
  readonly instance: string;
  /** The last event of the log that `rollout` has in it. */
  readonly log: LogPosition;
  readonly rollout: SavedRollout;
  /** The freeze of its namespace, while a revision waits. That is kept in another stream. */
  readonly namespaceFreeze?: Freeze | undefined;
  readonly offline: OfflineEvents;
  /** An installation whose log is at this position has asked to take the rollout over. */
  readonly claim?: (LogPosition & { readonly isRefused: boolean }) | undefined;
}

export interface LogPosition {
  readonly version: number;
  readonly hash: string;
  /** The log's time when the checkpoint was made. */
  readonly at: number;
}

/** What has been decided without the database since. Its times are on the API server's clock. */
export interface OfflineEvents {
  /** How many earlier ones are in `rollout` already. */
  readonly folded: number;
  readonly events: readonly DatedEvent[];
}

export interface DatedEvent {
  readonly event: RolloutEvent;
  readonly at: number;
}

type Unsaved = 'version' | 'goalVersion' | 'epochVersion' | 'offers' | 'claim' | 'revisions';

export interface SavedRollout extends Omit<Rollout, Unsaved> {
  readonly revisions: Readonly<Record<Hash, SavedRevision>>;
  /** Of the config with its arguments' values, by which a log is known to have the right ones. */
  readonly configDigest: string;
}

/** The template is left out wherever its reader has it already. */
export interface SavedRevision extends Omit<Revision, 'template'> {
  readonly template?: PodTemplate | undefined;
}

/** Those of the rollout's ReplicaSets. */
export type Templates = Readonly<Record<Hash, PodTemplate>>;

/** An annotation is small. A pod whose proof is left out is proven again. */
const PROOFS_KEPT = 200;

export function savedRolloutOf(state: Rollout, templates: Templates): SavedRollout {
  const { version, goalVersion, epochVersion, offers, claim, ...kept } = state;
  // Any other ReplicaSet may be deleted, but the stable one takes the checkpoint with it.
  const needed = revisionsInUse(state).filter(
    (hash) => hash !== state.stable || !(hash in templates),
  );
  const { aborted } = state;
  // A verdict may quote a measurement, and so an argument.
  const isVerdict = Object.values(state.runs).some(
    ({ ended }) => ended?.reason === aborted?.reason,
  );
  return {
    ...kept,
    config: withoutArgumentValues(state.config),
    configDigest: fingerprint(state.config),
    release: state.release && withoutArgumentValues(state.release),
    runs: verdictsOf(state.runs),
    aborted: aborted && (isVerdict ? { ...aborted, reason: 'its analysis has failed' } : aborted),
    revisions: mapRecord(state.revisions, ({ template, ...revision }, hash) =>
      needed.includes(hash) ? { ...revision, template } : revision,
    ),
    intent: { ...state.intent, proofs: someProofs(state.intent) },
  };
}

/** Those that a rollout cannot go on without. The others are only its history. */
export function revisionsInUse(rollout: Omit<SavedRollout, 'configDigest'>): readonly Hash[] {
  const { stable, requested, release, waiting, aborted, intent } = rollout;
  const sized = Object.keys(filterRecord(intent.sizes, (hash) => !!intent.sizes[hash]?.replicas));
  return [
    stable,
    requested,
    release?.revision,
    waiting?.revision,
    aborted?.revision,
    ...sized,
  ].filter((hash) => hash !== undefined);
}

/** Arguments and measurements may hold secrets, so only the verdicts that still count are kept. */
function verdictsOf(runs: Rollout['runs']): Rollout['runs'] {
  const kept = Object.values(runs).flatMap((run): [Slot, Run][] => {
    const { ended, abandoned } = run;
    if (!ended || abandoned) return [];
    const bare = {
      args: {},
      metrics: [],
      tallies: {},
      ended: { verdict: ended.verdict, reason: `its analysis was ${ended.verdict.toLowerCase()}` },
    };
    return [[run.slot, { ...run, ...bare }]];
  });
  return Object.fromEntries(kept);
}

function someProofs({ proofs }: Intent): Intent['proofs'] {
  return mapRecord(proofs, (byRevision) =>
    mapRecord(byRevision, (pods) => Object.fromEntries(Object.entries(pods).slice(0, PROOFS_KEPT))),
  );
}

/**
 * Whether a checkpoint of the same log must be replaced. Evidence alone can wait for the next write
 * that rests on it, since a reader who lacks it only gathers it again.
 */
export function isOutdated(checkpoint: Checkpoint, state: Rollout, willWrite: boolean): boolean {
  const { log, rollout } = checkpoint;
  const needed = willWrite ? state.version : Math.max(state.goalVersion, state.epochVersion);
  return (
    log.version < needed ||
    rollout.owner?.taken?.digest !== state.owner?.taken?.digest ||
    inconclusiveRun(rollout.runs)?.run !== inconclusiveRun(state.runs)?.run
  );
}

/** How many events have been decided offline since the log's. */
export function offlineCount({ offline }: Checkpoint): number {
  return offline.folded + offline.events.length;
}
