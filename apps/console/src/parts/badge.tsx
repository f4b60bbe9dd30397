import type { AnalysisStatus, ReleaseOutcome, Phase, RevisionStatus } from '@sluice/domain';
import type { VNode } from 'preact';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'past' | 'plain';

type Word =
  | Phase
  | ReleaseOutcome
  | RevisionStatus['role']
  | AnalysisStatus['verdict']
  | 'leaving'
  | 'frozen'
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
  Running: 'busy',
  Successful: 'good',
  Inconclusive: 'warn',
  Failed: 'bad',
  Error: 'bad',
  Cancelled: 'plain',
  leaving: 'plain',
  frozen: 'plain',
  compensation: 'warn',
  refused: 'bad',
};

export function Badge({ word }: { word: Word }): VNode {
  return <span class={`badge ${TONES[word]}`}>{word}</span>;
}
