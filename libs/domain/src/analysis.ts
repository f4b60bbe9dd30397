import type { Hash } from './rollout';

/** An analysis as a Rollout asks for it. */
export interface Analysis {
  readonly templates: readonly TemplateRef[];
  readonly args: readonly Argument[];
  /** Patterns of the metrics that are measured, and cannot fail it. */
  readonly dryRun: readonly string[];
}

export interface TemplateRef {
  readonly name: string;
  readonly clusterScope: boolean;
}

export type Argument = { readonly name: string } & (
  | { readonly value: string }
  /** It had a value, which a checkpoint does not keep. */
  | { readonly isOmitted: true }
  | { readonly from: 'stableHash' | 'latestHash' | 'namespace' }
  /** A field of the released pod template, which `set image` may have changed since the spec. */
  | { readonly templatePath: readonly string[] }
  | { readonly alb: AlbField }
);

/** A field of Argo's `status.alb`. */
export interface AlbField {
  readonly ingress: string;
  readonly resource: 'loadBalancer' | 'stableTargetGroup' | 'canaryTargetGroup';
  readonly field: 'name' | 'arn' | 'fullName';
}

/** The analyses of a release that are not among its steps. */
export interface Analyses {
  readonly background?: Analysis & { readonly startingStep: number };
  readonly postPromotion?: Analysis | undefined;
}

/** A release has at most one run in each. */
export const SLOTS = ['step', 'background', 'postPromotion'] as const;
export type Slot = (typeof SLOTS)[number];

/** When to measure, and what the measurements add up to. How to measure is the provider's business. */
export interface Metric {
  readonly name: string;
  readonly provider: string;
  readonly dryRun: boolean;
  readonly initialDelayMs: number;
  readonly intervalMs: number;
  readonly timeoutMs: number;
  /** Absent: it goes on until the run is ended. */
  readonly count?: number;
  /** -1 is no limit. */
  readonly failureLimit: number;
  readonly inconclusiveLimit: number;
  readonly consecutiveErrorLimit: number;
  /** 0 is off. */
  readonly consecutiveSuccessLimit: number;
  /** For people to read, with no secret in them. */
  readonly successCondition?: string;
  readonly failureCondition?: string;
}

export type Verdict = 'Successful' | 'Failed' | 'Inconclusive' | 'Error';

export interface Measurement {
  readonly verdict: Verdict;
  /** The result as text, cut short if it is long. */
  readonly value?: string;
  readonly message?: string;
}

/** An analysis with its templates found and merged. */
export interface Definition {
  /** The id under which the merged templates are kept beside the log. They may hold credentials. */
  readonly document: string;
  readonly metrics: readonly Metric[];
}

export interface RunStart extends Definition {
  readonly run: string;
  readonly slot: Slot;
  readonly revision: Hash;
  readonly args: Readonly<Record<string, string>>;
}

export interface Run extends RunStart {
  readonly startedAt: number;
  readonly tallies: Readonly<Record<string, Tally>>;
  /** Its release, or its step, is over. */
  readonly abandoned: boolean;
  readonly ended?: { readonly verdict: Verdict | 'Cancelled'; readonly reason: string };
}

export interface Tally extends Readonly<Record<Verdict, number>> {
  /** How many measurements in a row have had the last one's verdict. */
  readonly streak: number;
  readonly last?: Measurement & { readonly at: number };
}

const UNMEASURED: Tally = { Successful: 0, Failed: 0, Inconclusive: 0, Error: 0, streak: 0 };
const ERROR_RETRY_MS = 10_000;

export function tallyOf({ tallies }: Run, { name }: Pick<Metric, 'name'>): Tally {
  return (Object.hasOwn(tallies, name) && tallies[name]) || UNMEASURED;
}

export function counted(tally: Tally, measurement: Measurement, at: number): Tally {
  const { verdict } = measurement;
  const streak = tally.last?.verdict === verdict ? tally.streak + 1 : 1;
  return { ...tally, [verdict]: tally[verdict] + 1, streak, last: { ...measurement, at } };
}

/** Each measurement has its number, by which one that is taken twice is counted once. */
export function nextNumber(tally: Tally): number {
  return tally.Successful + tally.Failed + tally.Inconclusive + tally.Error + 1;
}

export function dueAt(run: Run, metric: Metric): number {
  const { last } = tallyOf(run, metric);
  if (!last) return run.startedAt + metric.initialDelayMs;
  return last.at + (last.verdict === 'Error' ? ERROR_RETRY_MS : metric.intervalMs);
}

/** Undefined while there is more to measure. */
export function verdictOn(metric: Metric, tally: Tally): Verdict | undefined {
  const { count = Infinity, failureLimit, consecutiveSuccessLimit } = metric;
  const streakOf = (verdict: Verdict): number =>
    tally.last?.verdict === verdict ? tally.streak : 0;
  if (failureLimit >= 0 && tally.Failed > failureLimit) return 'Failed';
  if (tally.Inconclusive > metric.inconclusiveLimit) return 'Inconclusive';
  if (streakOf('Error') > metric.consecutiveErrorLimit) return 'Error';
  if (consecutiveSuccessLimit > 0 && streakOf('Successful') >= consecutiveSuccessLimit) {
    return 'Successful';
  }
  if (tally.Successful + tally.Failed + tally.Inconclusive < count) return undefined;
  if (hasEvidence(metric, tally)) return 'Successful';
  return failureLimit < 0 ? 'Failed' : 'Inconclusive';
}

/** Whether a metric that has broken no limit would pass if it were stopped now. */
export function hasEvidence(metric: Metric, tally: Tally): boolean {
  return metric.consecutiveSuccessLimit === 0 && tally.Successful > 0;
}

/** The run that holds its release until someone decides. */
export function inconclusiveRun(runs: Readonly<Partial<Record<Slot, Run>>>): Run | undefined {
  return Object.values(runs).find((run) => !run.abandoned && run.ended?.verdict === 'Inconclusive');
}

/** A Job's name is a label's value, so it has 63 characters at most. */
export function jobName(rollout: string, run: Run, metric: Metric, number: number): string {
  const stem = rollout.slice(0, 38).replace(/[.-]+$/, '');
  return `${stem}-${run.run}-${run.metrics.indexOf(metric) + 1}-${number}`;
}
