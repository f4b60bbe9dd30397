import { z } from 'zod';
import {
  closedGate,
  count,
  epochMs,
  freeze,
  gate,
  historyEntry,
  named,
  nextCursor,
  onFailure,
  runPhase,
  text,
} from './replies';

const member = {
  cluster: text.optional().describe('Absent: the default cluster.'),
  namespace: text,
  name: text,
};

export const runStatus = named('RunStatus', {
  number: count,
  images: z.array(text),
  by: text.describe('Whose rights it acts with.'),
  onFailure: onFailure.describe('As the train had it when the run was requested.'),
  phase: runPhase,
  message: text,
  requestedAt: epochMs,
  endedAt: epochMs.optional(),
  stages: z.array(
    named('StageStatus', {
      name: text,
      phase: z.enum(['Pending', 'Held', 'Running', 'Complete', 'Stopped']),
      gates: z.array(closedGate).describe('Those that hold it just now.'),
      members: z.array(
        named('MemberStatus', {
          ...member,
          phase: z.enum([
            'Pending',
            'Releasing',
            'Promoted',
            'Unchanged',
            'Failed',
            'Withdrawing',
            'Withdrawn',
            'RollingBack',
            'RolledBack',
          ]),
        }),
      ),
    }),
  ),
});

export const trainStatus = named('TrainStatus', {
  name: text,
  version: count,
  onFailure,
  onNewRun: z.enum(['supersede', 'queue']),
  stages: z.array(
    named('Stage', {
      name: text,
      rollouts: z.array(named('Member', member)),
      gates: z.array(gate),
    }),
  ),
  runs: z
    .array(runStatus)
    .describe('Newest first. A list has only the newest, and those under way.'),
  freezes: z
    .array(named('MemberFreeze', { ...member, ...freeze.shape }))
    .optional()
    .describe(
      "For each member that is frozen, its own freeze or its namespace's. A list has none.",
    ),
});

export const trainList = named('TrainList', { items: z.array(trainStatus) });

export const trainHistoryPage = named('TrainHistoryPage', {
  items: z.array(
    named('TrainEntry', {
      ...historyEntry.pick({
        version: true,
        at: true,
        type: true,
        summary: true,
        actor: true,
        source: true,
        reason: true,
      }).shape,
      run: count.optional(),
    }),
  ),
  nextCursor,
});
