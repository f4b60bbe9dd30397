// The course of a standalone AnalysisRun or Experiment. Its runs are measured and judged as a release's
// are, and its pods are rollouts of their own, so this only says when each starts and ends.
import { terminated, verdictIfStopped, type Run } from '../analysis/runs';
import type { StandaloneEvent } from '../events/standalone';
import type { Definition, Slot, Verdict } from '../events/values';
import { collect } from '../planner/plan';
import { DEFINITION_GRACE_MS, tendRuns } from '../planner/tend-runs';
import { inCluster } from '../rollout/rollout-id';
import { fingerprint } from '../support/fingerprint';
import { duration } from '../support/words';
import type { MeasurementTask } from '../world/effects';
import type { JobFact, Reading } from '../world/observation';
import { derivedName, type Standalone, type StandaloneId } from './state';

export interface StandaloneFacts {
  /** `gone`: deleted, or no longer labelled for this Sluice. `finished`: its status has a verdict. */
  readonly object: 'live' | 'terminated' | 'finished' | 'gone';
  /** The ids of an Experiment's runs whose own objects say `terminate`. */
  readonly terminatedRuns: readonly string[];
  readonly groups: readonly GroupFact[];
  readonly jobs: readonly JobFact[];
  readonly definitions: ReadonlyMap<Slot, Reading<Definition & Pick<Run, 'args'>>>;
}

export interface GroupFact {
  readonly name: string;
  /** `failed`: it has no pod that serves, and is not expected to get one. */
  readonly health: 'starting' | 'ready' | 'failed';
  /** Why it is not ready. */
  readonly reason: string;
  readonly hasService: boolean;
}

export interface StandaloneWork {
  /** Services go first, and pods a settle time later, so that none stops with requests on their way. */
  readonly pods: 'start' | 'keep' | 'deleteServices' | 'drain';
  /** The analyses whose templates are to be read, before planning again. */
  readonly toDefine: readonly Slot[];
  readonly tasks: readonly MeasurementTask[];
  readonly jobsToDelete: readonly string[];
  readonly waitsFor?: string | undefined;
  /** When time alone calls for another look. */
  readonly wakeAt: number;
}

type Decided = { readonly record: readonly StandaloneEvent[] };
type Course = Decided | Partial<StandaloneWork>;

export function planStandalone(
  id: StandaloneId,
  state: Standalone,
  seen: StandaloneFacts,
  now: number,
): Decided | StandaloneWork {
  const runs = runsOf(state);
  const measuring = collect(
    tendRuns({
      id: { ...inCluster(id.cluster), namespace: id.namespace, name: derivedName(id) },
      runs,
      jobs: seen.jobs,
      keepsJobs: seen.object !== 'gone',
      deadlineMs: state.spec.progressDeadlineMs,
      now,
      activityOf: () => 'analysing',
      onFailure: () => [],
    }),
  );
  // With no `onFailure`, it records nothing but measurements and verdicts.
  if ('record' in measuring) return measuring as Decided;
  const stopped = runs.filter(({ run, ended }) => !ended && seen.terminatedRuns.includes(run));
  if (stopped.length > 0) return { record: stopped.map(terminated) };
  const course = state.ended
    ? clearAway(state, state.ended, seen, now)
    : advance(id, state, seen, now);
  if ('record' in course) return course;
  const { tasks, effects, waits } = measuring;
  return {
    pods: 'start',
    toDefine: [],
    tasks,
    jobsToDelete: effects.flatMap((effect) => (effect.kind === 'deleteJob' ? effect.job : [])),
    ...course,
    wakeAt: Math.min(course.wakeAt ?? Infinity, ...waits.map(({ until = Infinity }) => until)),
  };
}

function runsOf({ runs }: Standalone): readonly Run[] {
  return runs.map(({ run }) => run);
}

function advance(id: StandaloneId, state: Standalone, seen: StandaloneFacts, now: number): Course {
  const { spec, runningAt } = state;
  const runs = runsOf(state);
  if (seen.object === 'gone') return end(state, 'Inconclusive', 'its object is gone');
  // The log has been restored, and whoever waited for the verdict has had it.
  if (seen.object === 'finished')
    return end(state, 'Inconclusive', 'its object has a verdict already');
  const setback = runs
    .flatMap(({ ended }) => ended ?? [])
    .find(({ verdict }) => verdict !== 'Successful');
  if (setback && setback.verdict !== 'Cancelled')
    return end(state, setback.verdict, setback.reason);
  const failed = seen.groups.find(({ health }) => health === 'failed');
  if (failed)
    return end(state, 'Failed', `the template ${failed.name} has failed: ${failed.reason}`);

  const hasEvidence = (run: Run): boolean => !!run.ended || verdictIfStopped(run) === 'Successful';
  const isProven =
    runningAt !== undefined && runs.length === spec.analyses.length && runs.every(hasEvidence);
  if (seen.object === 'terminated') {
    return isProven
      ? end(state, 'Successful', 'it was terminated')
      : end(state, 'Inconclusive', 'it was terminated before it had the evidence to pass');
  }
  const starting = seen.groups.find(({ health }) => health === 'starting');
  const waitsFor = starting && `the template ${starting.name} is not ready: ${starting.reason}`;
  if (runningAt === undefined) {
    if (!waitsFor) return { record: [{ type: 'StandaloneRunning' }] };
    const wakeAt = state.startedAt + spec.progressDeadlineMs;
    const late = `after ${duration(spec.progressDeadlineMs)}, ${waitsFor}`;
    return now < wakeAt ? { waitsFor, wakeAt } : end(state, 'Failed', late);
  }
  const runIn = (slot: Slot): Run | undefined => runs.find((run) => run.slot === slot);
  const unstarted = spec.analyses.find(({ slot }) => !runIn(slot));
  if (unstarted) return startRun(id, state, unstarted.slot, seen, runningAt, now);

  // As for a step, analyses that are required decide when it ends, and the duration only if there is none.
  const required = spec.analyses.filter(({ requiredForCompletion }) => requiredForCompletion);
  const until = runningAt + (spec.durationMs ?? Infinity);
  if (required.length === 0 && now < until) return { wakeAt: until };
  if (required.some(({ slot }) => !runIn(slot)?.ended)) return {};
  if (!isProven) return { waitsFor: 'an analysis has yet to pass once' };
  const reason = required.length > 0 ? 'every metric has passed' : 'it has run for its duration';
  return end(state, 'Successful', reason);
}

function startRun(
  id: StandaloneId,
  state: Standalone,
  slot: Slot,
  { definitions }: StandaloneFacts,
  since: number,
  now: number,
): Course {
  const reading = definitions.get(slot);
  if (!reading) return { toDefine: [slot] };
  if (reading.known) {
    const run = fingerprint([id.uid, slot, now]);
    return { record: [{ type: 'AnalysisStarted', run, slot, revision: '', ...reading.value }] };
  }
  const wakeAt = since + DEFINITION_GRACE_MS;
  return now < wakeAt ? { waitsFor: reading.reason, wakeAt } : end(state, 'Error', reading.reason);
}

/** The runs that are still going end with it. */
function end(state: Standalone, verdict: Verdict, reason: string): Decided {
  const going = runsOf(state).filter(({ ended }) => !ended);
  return { record: [...going.map(terminated), { type: 'StandaloneEnded', verdict, reason }] };
}

function clearAway(
  { spec, servicesDeletedAt }: Standalone,
  ended: NonNullable<Standalone['ended']>,
  seen: StandaloneFacts,
  now: number,
): Course {
  const isKept = ended.verdict === 'Successful' && seen.object !== 'gone';
  const keptUntil = isKept ? ended.at + spec.scaleDownDelayMs : 0;
  if (now < keptUntil) return { pods: 'keep', wakeAt: keptUntil };
  if (seen.groups.some(({ hasService }) => hasService)) return { pods: 'deleteServices' };
  if (spec.groups.every(({ service }) => !service)) return { pods: 'drain' };
  if (servicesDeletedAt === undefined) return { record: [{ type: 'StandaloneServicesDeleted' }] };
  const settledAt = servicesDeletedAt + spec.settleMs;
  return now < settledAt ? { pods: 'keep', wakeAt: settledAt } : { pods: 'drain' };
}
