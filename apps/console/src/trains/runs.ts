import type { RunStatus, TrainStatus } from '@sluice/client';
import type { Subject } from '../actions/dialog';

export type Stage = RunStatus['stages'][number];

export const TRAIN: Subject<TrainStatus> = {
  noun: 'train',
  nameOf: ({ name }) => `train ${name}`,
  messageOf: (train) => currentRunOf(train)?.message,
};

export function unfinishedRunsOf({ runs }: TrainStatus): readonly RunStatus[] {
  return runs.filter(({ endedAt }) => endedAt === undefined);
}

/** The one whose turn it is, or else the newest. */
export function currentRunOf(train: TrainStatus): RunStatus | undefined {
  return unfinishedRunsOf(train).at(-1) ?? train.runs[0];
}
