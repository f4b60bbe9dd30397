import type { HistoryEntry } from '@sluice/client';
import { formatNamespace, type RevisionStatus, type RolloutStatus } from '@sluice/domain';
import { table } from './terminal';

export function headline({ phase, message }: RolloutStatus): string {
  return message ? `${phase} - ${message}` : phase;
}

/** A wait's message counts the seconds, which is not news. */
export function newsOf({ phase, wait, message }: RolloutStatus): string {
  return JSON.stringify([phase, wait ?? message]);
}

export function describeEnd(epochMs: number | undefined): string {
  return epochMs === undefined ? 'it is lifted' : toSeconds(new Date(epochMs).toISOString());
}

export function toSeconds(time: string): string {
  return time.replace(/\.\d+Z$/, 'Z');
}

export function overview(status: Omit<RolloutStatus, 'revisions'>): readonly string[] {
  const { freeze } = status;
  const summary = [
    ['Name:', status.name],
    ...(status.cluster ? [['Cluster:', status.cluster]] : []),
    ['Namespace:', status.namespace],
    ['Status:', status.phase],
    ['Message:', status.message],
  ];
  // A stream that cannot be read has nothing more to tell.
  if (status.version === 0) return table(summary);
  const facts = table([
    ...summary,
    ['Strategy:', status.strategy],
    ['Step:', stepOf(status)],
    ['Replicas:', String(status.replicas)],
    ...(freeze ? [['Frozen:', `until ${describeEnd(freeze.until)}: ${freeze.reason}`]] : []),
  ]);
  const steps = status.steps.map(
    (step, index) => `${index === status.currentStep ? '>' : ' '} ${index + 1}. ${step}`,
  );
  return [...facts, ...steps];
}

export function rolloutView(status: RolloutStatus): readonly string[] {
  if (status.version === 0) return overview(status);
  const revisions = table([
    ['REVISION', 'ROLE', 'DESIRED', 'CURRENT', 'READY', 'TRAFFIC', 'IMAGES'],
    ...status.revisions.map(({ number, role, pods, traffic, images }) => [
      String(number),
      role,
      ...[pods.desired, pods.current, pods.ready].map(String),
      trafficOf(traffic),
      images.join(', '),
    ]),
  ]);
  return [
    ...overview(status),
    '',
    ...revisions,
    ...experimentView(status),
    ...analysesView(status),
    ...failedQueriesView(status),
  ];
}

function experimentView({ experiment }: RolloutStatus): readonly string[] {
  if (!experiment) return [];
  const rows = experiment.templates.map(({ name, pods, traffic, images, service }) => [
    name,
    ...[pods.desired, pods.current, pods.ready].map(String),
    trafficOf(traffic),
    service ?? '-',
    images.join(', '),
  ]);
  const head = ['TEMPLATE', 'DESIRED', 'CURRENT', 'READY', 'TRAFFIC', 'SERVICE', 'IMAGES'];
  return ['', `Experiment ${experiment.name} (${experiment.phase})`, ...table([head, ...rows])];
}

export function analysesView({ analyses }: Pick<RolloutStatus, 'analyses'>): readonly string[] {
  const rows = analyses.flatMap(({ kind, verdict, metrics }) =>
    metrics.map(({ name, dryRun, successful, failed, inconclusive, errors, last }) => [
      `${kind} (${verdict})`,
      dryRun ? `${name} (dry run)` : name,
      ...[successful, failed, inconclusive, errors].map(String),
      last?.value ?? last?.message ?? '-',
    ]),
  );
  const head = ['ANALYSIS', 'METRIC', 'PASSED', 'FAILED', 'INCONCLUSIVE', 'ERRORS', 'LAST'];
  return rows.length > 0 ? ['', ...table([head, ...rows])] : [];
}

/** Most failed analyses ask about the wrong pods, which only the query as it was sent can show. */
export function failedQueriesView({ analyses, revisions }: RolloutStatus): readonly string[] {
  return analyses.flatMap(({ revision: hash, metrics }) => {
    const judged = revisions.find((each) => each.hash === hash);
    const subject = judged
      ? `revision ${judged.number} (${judged.images.join(', ')}; hash ${hash})`
      : `hash ${hash}`;
    return metrics.flatMap(({ name, last }) =>
      last?.query
        ? [
            '',
            `${name} was ${last.verdict} for ${subject}, with the query:`,
            ...last.query
              .trim()
              .split('\n')
              .map((line) => `  ${line}`),
          ]
        : [],
    );
  });
}

export function listView(statuses: readonly RolloutStatus[]): readonly string[] {
  return table([
    ['NAMESPACE', 'NAME', 'STATUS', 'STEP', 'MESSAGE'],
    ...statuses.map((each) => [
      formatNamespace(each),
      each.name,
      each.phase,
      stepOf(each),
      each.message,
    ]),
  ]);
}

export function historyView(entries: readonly HistoryEntry[]): readonly string[] {
  return table([
    ['#', 'TIME', 'BY', 'STEP', 'EVENT'],
    ...entries.map((entry) => [
      String(entry.version),
      toSeconds(entry.at),
      byOf(entry),
      stepName(entry),
      summaryOf(entry),
    ]),
  ]);
}

export function byOf({ actor, source }: Pick<HistoryEntry, 'actor' | 'source'>): string {
  return `${actor} (${source})`;
}

export function stepName(entry: Pick<HistoryEntry, 'step' | 'compensation'>): string {
  return [entry.step, entry.compensation && '(compensation)'].filter(Boolean).join(' ');
}

export function summaryOf({ summary, reason }: Pick<HistoryEntry, 'summary' | 'reason'>): string {
  return reason === undefined ? summary : `${summary} [reason: ${reason}]`;
}

/** Counts the steps that are done, as Argo does. */
function stepOf({ currentStep, steps }: Pick<RolloutStatus, 'currentStep' | 'steps'>): string {
  return currentStep === undefined ? '-' : `${currentStep}/${steps.length}`;
}

export function trafficOf(traffic: RevisionStatus['traffic']): string {
  if (!traffic) return '-';
  const { written, verified } = traffic;
  return written === verified ? `${written}%` : `${verified}% -> ${written}%`;
}
