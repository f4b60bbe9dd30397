import type { RunStatus, TrainEntry, TrainStatus } from '@sluice/client';
import { formatRolloutId } from '@sluice/domain';
import { table } from './terminal';
import { byOf, summaryOf, toSeconds } from './views';

export function trainsView(trains: readonly TrainStatus[]): readonly string[] {
  const rows = trains.flatMap(({ name, runs }) =>
    runs.length > 0
      ? runs.map(({ number, phase, message }) => [name, String(number), phase, message])
      : [[name, '-', '-', 'it has not run yet']],
  );
  return table([['TRAIN', 'RUN', 'STATUS', 'MESSAGE'], ...rows]);
}

export function stagesView({ stages }: TrainStatus): readonly string[] {
  const rows = stages.map(({ name, gates, rollouts }) => [
    name,
    gates.map((gate) => gate.name).join(', ') || '-',
    rollouts.map(formatRolloutId).join(', '),
  ]);
  return table([['STAGE', 'GATES', 'ROLLOUTS'], ...rows]);
}

export function runView(train: string, run: RunStatus): readonly string[] {
  const facts = table([
    ['Train:', train],
    ['Run:', `${run.number}, by ${run.by}`],
    ['Images:', run.images.join(', ')],
    ['Status:', run.phase],
    ['Message:', run.message],
  ]);
  const rows = run.stages.flatMap(({ name, phase, members }) =>
    members.map((member, index) => [
      index === 0 ? `${name} (${phase})` : '',
      formatRolloutId(member),
      member.phase,
    ]),
  );
  return [...facts, '', ...table([['STAGE', 'ROLLOUT', 'STATUS'], ...rows])];
}

export function trainHistoryView(entries: readonly TrainEntry[]): readonly string[] {
  const rows = entries.map((entry) => [
    String(entry.version),
    toSeconds(entry.at),
    String(entry.run ?? '-'),
    byOf(entry),
    summaryOf(entry),
  ]);
  return table([['#', 'TIME', 'RUN', 'BY', 'EVENT'], ...rows]);
}
