// Measures and judges the runs that have started, whether or not they are a release's.
import {
  dueAt,
  jobName,
  nextNumber,
  setbackOf,
  tallyOf,
  verdictOn,
  type Run,
  type Setback,
} from '../analysis/runs';
import type { RolloutEvent } from '../events/events';
import type { Measurement, Metric, RolloutId, Verdict } from '../events/values';
import { count, duration } from '../support/words';
import { record, wait, type Moves } from '../world/moves';
import type { JobFact } from '../world/observation';

/** For a template or a Secret that is applied together with an experiment, and comes a moment after it. */
export const DEFINITION_GRACE_MS = 30_000;

/** Of each metric, so that their logs can be read. */
const JOBS_KEPT = 3;

export interface RunsView {
  /** Jobs are named and labelled after it. */
  readonly id: RolloutId;
  readonly runs: readonly Run[];
  readonly jobs: readonly JobFact[];
  /** False once whatever the runs are for is going away. */
  readonly keepsJobs: boolean;
  /** For a Job to start. */
  readonly deadlineMs: number;
  readonly now: number;
  activityOf(run: Run): string;
  /** What is recorded together with a run's failure. */
  onFailure(run: Run, reason: string): readonly RolloutEvent[];
}

export function* tendRuns(view: RunsView): Moves {
  for (const run of view.runs.filter(({ ended }) => !ended)) {
    if (run.abandoned) yield record(ended(run, 'Cancelled', 'its step or its release is over'));
    yield* judge(view, run);
    for (const metric of run.metrics) {
      if (!verdictOn(metric, tallyOf(run, metric))) yield* measure(view, run, metric);
    }
  }
  yield* deleteJobs(view);
}

export function ended({ run }: Run, verdict: Verdict | 'Cancelled', reason: string): RolloutEvent {
  return { type: 'AnalysisEnded', run, verdict, reason };
}

function* judge(view: RunsView, run: Run): Moves {
  const setback = setbackOf(run);
  if (setback) {
    const reason = explain(run, setback);
    const consequences = setback.verdict === 'Inconclusive' ? [] : view.onFailure(run, reason);
    yield record(ended(run, setback.verdict, reason), ...consequences);
  }
  if (run.metrics.every((metric) => verdictOn(metric, tallyOf(run, metric))))
    yield record(ended(run, 'Successful', 'every metric has passed'));
}

function explain(run: Run, { metric, verdict }: Setback): string {
  const tally = tallyOf(run, metric);
  const { value, message } = tally.last ?? {};
  const last = [value && `the last value was ${value}`, message].filter(Boolean).join(': ');
  const taken = count(nextNumber(tally) - 1, 'measurement');
  const what = {
    Failed: `failed ${tally.Failed} of ${taken}`,
    Error: `could not be measured ${count(tally.streak, 'time')} in a row`,
    Inconclusive: `passed ${tally.Successful} of ${taken}, which is inconclusive`,
  }[verdict];
  return `the metric ${metric.name} ${what}${last && ` (${last})`}`;
}

function* measure(view: RunsView, run: Run, metric: Metric): Moves {
  const { id, jobs, deadlineMs, now } = view;
  const number = nextNumber(tallyOf(run, metric));
  const name = jobName(id.name, run, metric, number);
  const job = jobs.find((each) => each.name === name);
  const measurement = job && measurementOf(job, deadlineMs, now);
  if (measurement) {
    yield record({
      type: 'MeasurementTaken',
      run: run.run,
      metric: metric.name,
      number,
      measurement,
    });
  }
  const activity = view.activityOf(run);
  const until = dueAt(run, metric);
  const subject = `measurement ${number} of ${metric.name}`;
  if (now < until) yield wait('analysis', activity, `${subject} is not due yet`, until);
  else if (job?.idle) yield wait('analysis', activity, `Job ${name} waits: ${job.idle.reason}`);
  else if (job) yield wait('analysis', activity, `Job ${name} is running`);
  else {
    yield { task: { id, run, metric, number, jobName: name } };
    yield wait('analysis', activity, `${subject} is being taken`);
  }
}

/** A Job whose pod is refused or never scheduled does not fail by itself. */
function measurementOf(job: JobFact, deadlineMs: number, now: number): Measurement | undefined {
  const { measurement, idle } = job;
  if (measurement || !idle || now < idle.since + deadlineMs) return measurement;
  const message = `its Job has not started in ${duration(deadlineMs)}: ${idle.reason}`;
  return { verdict: 'Inconclusive', message };
}

function* deleteJobs({ id, jobs, keepsJobs, ...view }: RunsView): Moves {
  const runs = keepsJobs ? view.runs : [];
  for (const { name, measurement } of jobs) {
    // One that never started its container would go on trying.
    const isOver = measurement !== undefined && measurement.verdict !== 'Inconclusive';
    const isKept = runs.some((run) =>
      run.metrics.some((metric) => {
        const next = nextNumber(tallyOf(run, metric));
        const isNumber = (number: number): boolean =>
          jobName(id.name, run, metric, number) === name;
        if (isNumber(next)) return isOver || !run.ended;
        return (
          isOver && Array.from({ length: JOBS_KEPT }, (_, back) => next - back - 1).some(isNumber)
        );
      }),
    );
    if (!isKept) yield { effect: { kind: 'deleteJob', job: name } };
  }
}
