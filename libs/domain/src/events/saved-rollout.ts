// A rollout's state as a checkpoint has it. It repeats the live types on purpose: rollout/saved.ts maps
// between the two, so the live ones can change and this cannot. Frozen: see events.ts.
import type { Analyses, Config, PodTemplate, Step, Wiring } from './config';
import { type GateRecords, type HeldStep } from './gates';
import {
  type Backend,
  type ExperimentSlot,
  type ExperimentStart,
  type Followed,
  type Freeze,
  type Hash,
  type Lane,
  type LastSyncedObject,
  type Measurement,
  type OwnerId,
  type RolloutId,
  type RunStart,
  type Selects,
  type Slot,
  type Split,
  type Verdict,
} from './values';

export interface LogPosition {
  readonly version: number;
  readonly hash: string;
  /** The log's time when the checkpoint was made. */
  readonly at: number;
}

export type SavedRollout = Readonly<{
  id: RolloutId;
  config: Config;
  /** Of the config with its arguments' values, by which a log is known to have the right ones. */
  configDigest: string;
  replicas: number;
  paused: boolean;
  restartAt?: number;
  freeze?: Freeze;
  standing: 'managed' | 'held' | 'removing' | 'removed';
  owner?: OwnerId & { since: number; taken?: LastSyncedObject };
  isDisowned: boolean;
  followed?: Followed;
  revisions: Readonly<Record<Hash, SavedRevision>>;
  lastNumber: number;
  requested?: Hash;
  stable?: Hash;
  rollback?: { declared?: Hash };
  release?: SavedRelease;
  waiting?: { revision: Hash; since: number; full: boolean; overridden?: boolean };
  aborted?: { revision: Hash; reason: string };
  compensating: boolean;
  runs: Partial<Record<Exclude<Slot, ExperimentSlot>, SavedRun>> & Record<ExperimentSlot, SavedRun>;
  experiment?: SavedExperiment;
  hasJobs: boolean;
  intent: SavedIntent;
}>;

interface SavedRevision {
  hash: Hash;
  number: number;
  /** Left out wherever its reader has it already. */
  template?: PodTemplate;
  firstNumber: number;
  stableUntil?: number;
  promotedAt?: number;
  gates?: GateRecords;
  retired?: { as: 'replaced' | 'rolledBack' | 'aborted' | 'superseded'; at: number };
}

interface SavedRelease {
  revision: Hash;
  steps: readonly Step[];
  analyses: Analyses | undefined;
  requestedAt: number;
  isRollback: boolean;
  precedesWiring: boolean;
  step: number;
  stepAt: number;
  progressAt: number;
  overdue: boolean;
  blocked?: string | undefined;
  held?: HeldStep | undefined;
}

interface SavedRun extends RunStart {
  startedAt: number;
  tallies: Record<
    string,
    Record<Verdict | 'streak', number> & { last?: Measurement & { at: number } }
  >;
  abandoned: boolean;
  ended?: { verdict: Verdict | 'Cancelled'; reason: string };
}

interface SavedExperiment extends ExperimentStart {
  startedAt: number;
  runningAt?: number;
  abandoned: boolean;
  ended?: { verdict: Verdict | 'Cancelled'; at: number };
}

interface SavedIntent {
  epoch: number;
  wiring?: Wiring;
  home: Lane;
  sizes: Record<Hash, { replicas: number; of: number; epoch: number }>;
  selections: Record<Backend, SavedSelection>;
  traffic?: SavedTraffic;
  proofs: Record<Backend, Record<Hash, Record<string, number>>>;
  roleRemovals?: Record<Hash, { backends: readonly Backend[]; endedAt?: number }>;
  recalledAt?: Record<string, number>;
  replacing?: readonly string[];
  podDrain?: SavedPodDrain;
  workloadReplicas?: number;
  attestedEpoch?: number;
}

interface SavedSelection {
  selects: Selects;
  previous: Selects;
  epoch: number;
  labelledAt?: number;
  formerPairs: readonly string[];
  leaving: readonly { revision: Hash; leftAt?: number; isRegistering?: true }[];
}

interface SavedTraffic {
  split: Split;
  epoch: number;
  compensation: boolean;
  stage: { name: 'intended' | 'drifted' } | { name: 'written' | 'verified'; at: number };
  earlier: readonly { split: Split; until?: number }[];
  lastVerified?: Split;
}

interface SavedPodDrain {
  epoch: number;
  pods: Record<string, SavedDrainingPod>;
  serving: number;
  replicas?: number;
  labelledAt?: number;
  endedAt?: number;
}

interface SavedDrainingPod {
  revision: Hash;
  epoch: number;
  since: number;
  services: readonly Backend[];
  stage: { name: 'leaving' | 'drained' | 'recalled' } | { name: 'left'; at: number };
}
