import { dueInMs, parseRolloutId, pollDelayMs, reportOf, waitSince } from '@sluice/domain';
import type { Report, RolloutId, RolloutSpec } from '@sluice/domain';
import { LogUnavailable, type Agenda, type FinishedPass } from '@sluice/event-store';
import type { Journal } from './journal';
import { Pass, type Outcome } from './pass';
import type { Wake } from './ports';
import { scopeOfSpec, Survey, type World } from './survey';

/** Longer than a pass that runs into a timeout; as long as a killed worker holds a rollout up. */
const LEASE_MS = 15_000;
const HALTED_RETRY_MS = 60_000;
const REMOVED_RETRY_MS = 365 * 86_400_000;

export interface SagaOptions extends World {
  readonly journal: Journal;
  readonly agenda: Agenda;
  /** Told when a rollout is halted by a corrupt stream or a bug. */
  onError(rollout: string, error: unknown): void;
}

/** What a worker does with a job. It keeps nothing between passes, and has no timer or clock. */
export class Saga {
  constructor(private readonly options: SagaOptions) {}

  /**
   * Runs a pass if the stream is due, and resolves to the milliseconds until it is due again.
   * Undefined: it was not due, or another worker has it. Rejects only with `LogUnavailable`.
   */
  async work(stream: string): Promise<number | undefined> {
    const { agenda, journal, onError } = this.options;
    const lease = await agenda.claim(stream, LEASE_MS);
    if (!lease) return undefined;
    const previous = (lease.report ?? undefined) as Report | undefined;
    let finished: FinishedPass;
    try {
      const outcome = await new Pass(journal, this.options, parseRolloutId(stream)).run();
      finished = conclude(outcome, previous);
    } catch (error) {
      if (error instanceof LogUnavailable) throw error;
      onError(stream, error);
      finished = halt(error, previous, await journal.now());
    }
    return agenda.finish(lease, finished);
  }

  watch(wake: Wake): () => void {
    const stops = [this.options.cluster.watch(wake), this.options.routing.watch(wake)];
    return () => stops.forEach((stop) => stop());
  }

  /** What the cluster lacks for a spec to run, as sentences. Rejects with `Unavailable`. */
  async checkWiring(id: RolloutId, spec: RolloutSpec): Promise<readonly string[]> {
    return (await Survey.take(this.options, scopeOfSpec(id, spec))).problems;
  }
}

function conclude(outcome: Outcome, previous: Report | undefined): FinishedPass {
  switch (outcome.kind) {
    case 'planned': {
      const { state, seen, work, now, refusal } = outcome;
      const first = refusal
        ? { ...BLOCKED, activity: 'writing to the cluster', reason: refusal }
        : work.waits[0];
      const wait = first && waitSince(first, previous, now);
      const report = reportOf(state, seen, work, wait);
      return { version: state.version, report, dueInMs: dueInMs(work, wait?.since ?? now, now) };
    }
    case 'unreachable': {
      const { state, reason, now } = outcome;
      const { version } = state;
      const wait = waitSince(
        { ...BLOCKED, activity: 'reading the cluster', reason },
        previous,
        now,
      );
      const report: Report = { version, phase: 'Progressing', wait, pods: previous?.pods ?? {} };
      return { version, report, dueInMs: pollDelayMs(wait.since, now) };
    }
    case 'removed': {
      const report: Report = {
        version: outcome.version,
        phase: 'Healthy',
        pods: previous?.pods ?? {},
      };
      return { version: outcome.version, report, dueInMs: REMOVED_RETRY_MS };
    }
    case 'unfinished':
      return { report: previous ?? null, dueInMs: 0 };
  }
}

const BLOCKED = { step: 'blocked' } as const;

/** A halted rollout is left exactly as it is, and tried again now and then. */
function halt(error: unknown, previous: Report | undefined, now: number): FinishedPass {
  const reason = error instanceof Error ? error.message : String(error);
  const wait = waitSince({ step: 'halted', activity: 'halted', reason }, previous, now);
  const report: Report = { version: 0, pods: {}, ...previous, phase: 'Degraded', wait };
  return { report, dueInMs: HALTED_RETRY_MS };
}
