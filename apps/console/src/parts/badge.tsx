import type { RunStatus, ShadowRelease, Timeline } from '@sluice/client';
import type {
  AnalysisStatus,
  ExperimentStatus,
  Phase,
  RevisionStatus,
  RolloutStatus,
} from '@sluice/domain';
import type { VNode } from 'preact';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'past' | 'plain';

type Word =
  | Phase
  | Timeline['outcome']
  | ExperimentStatus['phase']
  | ShadowRelease['verdict']
  | RevisionStatus['role']
  | AnalysisStatus['verdict']
  | RunStatus['phase']
  | RunStatus['stages'][number]['phase']
  | RunStatus['stages'][number]['members'][number]['phase']
  | 'active'
  | 'preview'
  | 'closed'
  | 'leaving'
  | 'frozen'
  | 'paused'
  | 'removed'
  | 'compensation'
  | 'refused';

export const TONES: Readonly<Record<Word, Tone>> = {
  Healthy: 'good',
  Progressing: 'busy',
  Paused: 'warn',
  Degraded: 'bad',
  stable: 'good',
  canary: 'busy',
  waiting: 'warn',
  aborted: 'bad',
  old: 'plain',
  running: 'busy',
  promoted: 'good',
  superseded: 'plain',
  rolledBack: 'warn',
  Pending: 'plain',
  Running: 'busy',
  Successful: 'good',
  Inconclusive: 'warn',
  Failed: 'bad',
  Error: 'bad',
  Cancelled: 'plain',
  Queued: 'plain',
  Stopping: 'warn',
  Promoted: 'good',
  Aborted: 'bad',
  Superseded: 'plain',
  Held: 'warn',
  Complete: 'good',
  Stopped: 'bad',
  Releasing: 'busy',
  Unchanged: 'plain',
  Withdrawing: 'warn',
  Withdrawn: 'plain',
  RollingBack: 'warn',
  RolledBack: 'warn',
  active: 'good',
  preview: 'busy',
  closed: 'warn',
  leaving: 'plain',
  frozen: 'plain',
  paused: 'warn',
  removed: 'plain',
  'at-risk': 'bad',
  clean: 'good',
  unknown: 'warn',
  'not-watched': 'plain',
  compensation: 'warn',
  refused: 'bad',
};

const SPELLINGS: Readonly<Partial<Record<Word, string>>> = {
  rolledBack: 'rolled back',
  RollingBack: 'Rolling back',
  RolledBack: 'Rolled back',
  'at-risk': 'at risk',
  'not-watched': 'not watched',
};

export function Badge({ word }: { word: Word }): VNode {
  return <span class={`badge ${TONES[word]}`}>{SPELLINGS[word] ?? word}</span>;
}

/** A phase hides a pause when something worse is true too, such as an abort. */
export function Standing({
  status,
}: {
  status: Pick<RolloutStatus, 'phase' | 'paused' | 'freeze'>;
}): VNode {
  return (
    <>
      <Badge word={status.phase} />{' '}
      {status.paused && status.phase !== 'Paused' && <Badge word="paused" />}{' '}
      {status.freeze && <Badge word="frozen" />}
    </>
  );
}

/** A run that a gate holds is still in the phase Running. */
export function RunStanding({ run }: { run: RunStatus }): VNode {
  return (
    <>
      <Badge word={run.phase} />{' '}
      {run.stages.some(({ phase }) => phase === 'Held') && <Badge word="Held" />}
    </>
  );
}
