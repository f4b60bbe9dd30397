// Who has decided the course of a release, and why.
import type { TimelineEntry } from '@sluice/client';
import type { RolloutEvent } from '@sluice/domain';
import type { VNode } from 'preact';

interface Made {
  readonly verb: string;
  readonly entry: TimelineEntry;
}

const VERBS: Readonly<Record<string, string>> = {
  ReleaseAborted: 'Aborted',
  ReleaseSuperseded: 'Superseded',
  RevisionDropped: 'Superseded',
  StepCompleted: 'Promoted',
  AnalysisOverruled: 'Promoted',
  FullPromotionRequested: 'Promoted past all steps',
  OverrideGranted: 'Let past a freeze or a queue',
  GateApproved: 'Approved',
  GatesOverridden: 'Let past its gates',
  RolloutPaused: 'Paused',
  RolloutResumed: 'Resumed',
} satisfies Partial<Record<RolloutEvent['type'], string>>;

export function isSluices({ source }: TimelineEntry): boolean {
  return source === 'saga';
}

/** Sluice's own abort counts too, or the release's requester would seem to have made it. */
export function decisionsIn(entries: readonly TimelineEntry[]): Made[] {
  const all = entries.flatMap((entry) => {
    const verb = VERBS[entry.type];
    return verb && (!isSluices(entry) || entry.type === 'ReleaseAborted') ? [{ verb, entry }] : [];
  });
  // One command may record several events, of which the last tells most.
  return all.filter(({ entry }, index) => all[index + 1]?.entry.at !== entry.at);
}

export function Decision({ verb, entry }: Made): VNode {
  const reason = isSluices(entry) ? entry.summary : entry.reason;
  return <Signed verb={verb} actor={entry.actor} reason={reason} />;
}

export function Signed({
  verb,
  actor,
  reason,
}: {
  verb: string;
  actor: string;
  reason?: string;
}): VNode {
  return (
    <span class="signed">
      {verb} by {actor}
      {reason && (
        <>
          : <q class="reason">{reason}</q>
        </>
      )}
    </span>
  );
}
