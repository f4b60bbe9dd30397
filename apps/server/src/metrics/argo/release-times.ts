import type { Dated } from '@sluice/audit';
import type { Rollout } from '@sluice/domain';

type Release = NonNullable<Rollout['release']>;

export interface ReleaseTimes {
  /** Argo's word for how it ended. */
  readonly status: string;
  readonly totalMs: number;
  /** The part of that in which it waited for a person. */
  readonly pausedMs: number;
}

/** `events` are the release's, from its request to its end. `release` is as it was before the last. */
export function timesOf(release: Release, events: readonly Dated[]): ReleaseTimes {
  const holds = new Set<'paused' | 'step' | 'inconclusive'>();
  const hold = (name: 'paused' | 'step' | 'inconclusive', isOn: boolean): unknown =>
    isOn ? holds.add(name) : holds.delete(name);
  const enter = (index: number): void => {
    const step = release.steps[index];
    hold('step', step?.kind === 'pause' && step.durationMs === undefined);
    hold('inconclusive', false);
  };
  let [pausedMs, last, isFast] = [0, release.requestedAt, false];
  for (const event of events) {
    if (holds.size > 0) pausedMs += Math.max(0, event.at - last);
    last = Math.max(last, event.at);
    if (event.type === 'ReleaseStarted') enter(0);
    else if (event.type === 'StepCompleted') enter(event.index + 1);
    else if (event.type === 'RolloutPaused') hold('paused', true);
    else if (event.type === 'RolloutResumed') hold('paused', false);
    else if (event.type === 'AnalysisOverruled') hold('inconclusive', false);
    else if (event.type === 'AnalysisEnded' && event.verdict === 'Inconclusive')
      hold('inconclusive', true);
    else if (event.type === 'FullPromotionRequested') {
      isFast = true;
      holds.clear();
    }
  }
  const end = events.at(-1)?.type;
  const pace = isFast || (release.isRollback && !release.analyses) ? 'Fast' : '';
  const status =
    end === 'ReleasePromoted'
      ? pace + (release.isRollback ? 'RolledBack' : 'Promoted')
      : end === 'ReleaseAborted'
        ? 'Aborted'
        : 'Superseded';
  return { status, totalMs: last - release.requestedAt, pausedMs };
}
