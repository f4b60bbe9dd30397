// A rollout's state has only its latest runs and experiment. This folds its stream into the recent ones too.
import {
  decodeEvent,
  historyWith,
  kindOf,
  type Analysis,
  type ExperimentStart,
  type Hash,
  type Rollout,
  type Run,
  type RunHistory,
  type RunOptions,
  type Verdict,
} from '@sluice/domain';
import type { StoredEvent, StreamBase } from '@sluice/event-store';
import { retentionOf } from '@sluice/manifest';
import { foldOne, openBase } from '@sluice/saga';

/** Of each kind. Older ones have long had their last write. */
const MOST_RECORDS = 100;
const GONE = 'the Rollout no longer has it';

export interface ReleaseRecords {
  readonly rollout: Rollout;
  readonly runs: readonly RunRecord[];
  readonly experiments: readonly ExperimentRecord[];
}

/** Where the rollout was when it began. */
export interface Beginning {
  /** The uid of the Rollout object. */
  readonly owner: string;
  readonly revision: Hash;
  readonly revisionNumber: number;
  readonly startedAt: number;
}

export interface RunRecord extends Beginning, RunPlace {
  readonly history: RunHistory;
  readonly options: RunOptions | undefined;
  /** The name of the experiment that it is for. */
  readonly experiment: string | undefined;
}

export interface ExperimentRecord extends Beginning {
  readonly start: ExperimentStart;
  readonly durationMs: number | undefined;
  readonly analyses: readonly (Pick<Analysis, 'templates'> & {
    name: string;
    requiredForCompletion: boolean;
  })[];
  readonly runningAt?: number | undefined;
  readonly ended?: { readonly verdict: Verdict; readonly reason: string } | undefined;
  /** When its pods and Services were gone. */
  readonly removedAt?: number | undefined;
}

/** As Argo labels and names a run. */
export interface RunPlace {
  readonly type: 'Step' | 'Background' | 'PrePromotion' | 'PostPromotion';
  readonly step: number;
  readonly name: string;
}

export function placeOf(
  { id, config, release, revisions }: Rollout,
  { slot, revision }: Run,
): RunPlace {
  const step = release?.step ?? 0;
  const stem = `${id.name}-${revision}-${revisions[revision]?.number ?? 0}`;
  if (slot === 'background') return { type: 'Background', step, name: stem };
  if (slot === 'postPromotion') return { type: 'PostPromotion', step, name: `${stem}-post` };
  return config.wiring.kind === 'blueGreen'
    ? { type: 'PrePromotion', step, name: `${stem}-pre` }
    : { type: 'Step', step, name: `${stem}-${step}` };
}

/** Events are archived only up to a moment at which every run and experiment had ended. */
export function recordsAt(base: StreamBase): ReleaseRecords {
  return { rollout: openBase(base).state, runs: [], experiments: [] };
}

export function foldRecords(
  before: ReleaseRecords | undefined,
  stored: StoredEvent,
): ReleaseRecords {
  const rollout = foldOne(before?.rollout, stored);
  const { runs = [], experiments = [] } = before ?? {};
  const { at } = stored;
  return {
    rollout,
    runs: [...runs.map((each) => runAfter(each, rollout, at)), ...newRun(rollout, stored)].slice(
      -MOST_RECORDS,
    ),
    experiments: [
      ...experiments.map((each) => experimentAfter(each, rollout, stored)),
      ...newExperiment(rollout, stored),
    ].slice(-MOST_RECORDS),
  };
}

/** A rollout that the API owns has no object to own these. */
function beginningOf(
  { owner, revisions }: Rollout,
  revision: Hash,
  at: number,
): Beginning | undefined {
  const revisionNumber = revisions[revision]?.number ?? 0;
  return owner && { owner: owner.uid, revision, revisionNumber, startedAt: at };
}

function newRun(rollout: Rollout, stored: StoredEvent): RunRecord[] {
  const event = decodeEvent(stored);
  const run = event.type === 'AnalysisStarted' ? rollout.runs[event.slot] : undefined;
  const beginning = run && beginningOf(rollout, run.revision, stored.at);
  if (!run || !beginning) return [];
  const place = placeOf(rollout, run);
  const { options = {} } = rollout.config.settings.runObjects ?? {};
  return [
    {
      ...beginning,
      ...place,
      history: historyWith(undefined, run, stored.at),
      options:
        options[run.slot] ??
        (['background', 'postPromotion'].includes(run.slot) ? undefined : options[place.step]),
      experiment: kindOf(run.slot) === 'experiment' ? rollout.experiment?.name : undefined,
    },
  ];
}

function runAfter(record: RunRecord, { owner, runs }: Rollout, at: number): RunRecord {
  const { history, options } = record;
  if (history.run.ended) return record;
  const current = runs[history.run.slot];
  const isThere = current?.run === history.run.run && owner?.uid === record.owner;
  // One that comes back from a checkpoint is a bare verdict.
  const ended = (isThere && current.ended) || ({ verdict: 'Cancelled', reason: GONE } as const);
  const run = isThere && current.metrics.length > 0 ? current : { ...history.run, ended };
  const retention = ({ name }: { name: string }): number | undefined =>
    retentionOf(options?.retention, name);
  return { ...record, history: historyWith(history, run, at, retention) };
}

function newExperiment(rollout: Rollout, stored: StoredEvent): ExperimentRecord[] {
  const { experiment: start, release } = rollout;
  const step = release?.steps[release.step];
  if (stored.type !== 'ExperimentStarted' || !start || step?.kind !== 'experiment') return [];
  const beginning = beginningOf(rollout, start.revision, stored.at);
  return beginning
    ? [{ ...beginning, start, durationMs: step.durationMs, analyses: step.analyses }]
    : [];
}

function experimentAfter(
  record: ExperimentRecord,
  { owner, experiment }: Rollout,
  stored: StoredEvent,
): ExperimentRecord {
  if (record.removedAt !== undefined) return record;
  const isThere = experiment?.name === record.start.name;
  const event = decodeEvent(stored);
  const isLost = !isThere || owner?.uid !== record.owner;
  const end = isLost ? ({ verdict: 'Cancelled' } as const) : experiment.ended;
  const reason = event.type === 'ExperimentEnded' ? event.reason : GONE;
  return {
    ...record,
    runningAt: isThere ? experiment.runningAt : record.runningAt,
    ended:
      record.ended ??
      (end && { verdict: end.verdict === 'Cancelled' ? 'Inconclusive' : end.verdict, reason }),
    removedAt: isThere ? undefined : stored.at,
  };
}
