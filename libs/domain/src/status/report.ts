import type { Work } from '../planner/plan';
import type { Rollout } from '../rollout/state';
import { awaitedBy, type Probe } from '../world/effects';
import type { PlannedWait, Wait } from '../world/moves';
import type { Observation } from '../world/observation';
import type { Poll, Report } from './status';

const SOONEST_MS = 250;
/** For a load balancer whose lag is not known yet. They take seconds, so the first polls are in vain. */
const UNKNOWN_LAG_MS = 500;
const LATEST_MS = 15_000;
const RESYNC_MS = 300_000;
const RESYNC_GAP_MS = 2000;

/** A wait keeps its start for as long as its activity stays the same. */
export function waitSince(
  wait: Omit<Wait, 'since'>,
  previous: Report | undefined,
  now: number,
): Wait {
  const { step, activity, reason } = wait;
  return {
    step,
    activity,
    reason,
    since: previous?.wait?.activity === activity ? previous.wait.since : now,
  };
}

/** One wait asks several things in turn. Slow pods must not make the next answer late as well. */
export function pollSince(
  { probes }: Pick<Work, 'probes'>,
  previous: Pick<Report, 'poll'> | undefined,
  now: number,
): Poll | undefined {
  if (probes.length === 0) return undefined;
  const question = [...new Set(probes.map(questionOf))].sort().join(', ');
  return previous?.poll?.question === question ? previous.poll : { question, since: now };
}

function questionOf(probe: Probe): string {
  switch (probe.kind) {
    case 'rules':
      return `rules since ${probe.since}`;
    case 'targets':
      return `targets of ${probe.backend}`;
    case 'eviction':
      return `eviction of ${probe.pod}`;
    case 'albResources':
      return `resources of ${probe.ingress}`;
    case 'library':
      return 'whether the templates exist';
    case 'templates':
      return `templates for ${probe.slot}`;
  }
}

export function reportOf(
  state: Rollout,
  seen: Observation,
  work: Work,
  wait: Wait | undefined,
): Report {
  const pods: Record<string, { current: number; ready: number }> = {};
  for (const pod of seen.pods.filter(({ terminating }) => !terminating)) {
    const counts = (pods[pod.revision] ??= { current: 0, ready: 0 });
    counts.current++;
    if (pod.readySince !== undefined) counts.ready++;
  }
  const isDegraded = work.waits.some(({ degrades }) => degrades);
  const phase = isDegraded ? 'Degraded' : work.healthy ? 'Healthy' : 'Progressing';
  const workloadGeneration = state.config.workloadRef && seen.workload?.generation;
  const closed = work.waits.flatMap(({ gate }) => gate ?? []);
  const gates = closed.length > 0 ? closed : undefined;
  return { version: state.version, phase, wait, pods, workloadGeneration, gates };
}

/** Polls slow down as a question ages, so that noticing its answer adds an eighth to it at most. */
export function pollDelayMs(since: number, now: number): number {
  return Math.min(LATEST_MS, Math.max(SOONEST_MS, Math.round((now - since) / 8)));
}

/** In case a wake-up was lost, even a rollout at rest is looked at: in a large fleet, less often. */
export function resyncMs(rollouts: number): number {
  return Math.max(RESYNC_MS, rollouts * RESYNC_GAP_MS);
}

/** Infinity for a rollout at rest. */
export function dueInMs(work: Work, seen: Observation, since: number, now: number): number {
  const { rules, targets, albResources = {} } = seen;
  const turns = [rules, ...Object.values(targets), ...Object.values(albResources)].flatMap(
    (reading) => (reading?.known === false ? (reading.retryInMs ?? []) : []),
  );
  const polls = work.effects.length > 0 || (work.probes.length > 0 && turns.length === 0);
  const isUnknown = (probe: Probe): boolean => {
    const change = awaitedBy(probe)?.change;
    return !!change && seen.lags?.[change]?.ms === undefined;
  };
  const soonestMs = work.effects.length === 0 && work.probes.every(isUnknown) ? UNKNOWN_LAG_MS : 0;
  const next = Math.min(
    work.wakeAt,
    polls ? now + Math.max(soonestMs, pollDelayMs(since, now)) : Infinity,
    ...turns.map((ms) => now + ms),
    // Any other wait is for something that a watch reports, unless its event is lost.
    ...work.waits.map(({ until = now + LATEST_MS }: PlannedWait) => until),
  );
  return Math.max(0, next - now);
}
