import type { AuditEntry, Delivery, Diff, Moment, Timeline } from '@sluice/client';
import { duration, formatNamespace, type RolloutId } from '@sluice/domain';
import { table } from './terminal';
import { analysesView, byOf, overview, stepName, summaryOf, toSeconds, trafficOf } from './views';

export function auditView(entries: readonly AuditEntry[]): readonly string[] {
  return table([
    ['TIME', 'ROLLOUT', 'BY', 'TYPE', 'EVENT'],
    ...entries.map((entry) => [
      toSeconds(entry.at),
      subjectOf(entry) || '-',
      byOf(entry),
      entry.type,
      summaryOf(entry),
    ]),
  ]);
}

export function deliveryView(items: readonly Delivery[]): readonly string[] {
  const span = (ms: number | undefined): string => (ms === undefined ? '-' : duration(ms));
  return table([
    'NAME,PROMOTED,PER DAY,ABORTED,ROLLED BACK,SUPERSEDED,TO STABLE,FAILURES,TO RECOVER'.split(','),
    ...items.map((each) => [
      subjectOf(each),
      String(each.promoted),
      each.promotedPerDay.toFixed(2),
      ...[each.aborted, each.rolledBack, each.superseded].map(String),
      span(each.requestToStableMs),
      each.failureRate === undefined ? '-' : `${Math.round(each.failureRate * 100)}%`,
      span(each.timeToRecoverMs),
    ]),
  ]);
}

export function timelinesView(timelines: readonly Timeline[]): string[] {
  return timelines.flatMap((each) => ['', ...timelineView(each)]).slice(1);
}

function timelineView(timeline: Timeline): readonly string[] {
  const { revision, displayName, outcome, actor, requestedAt, endedAt, drainMs, entries } =
    timeline;
  const took = endedAt && ` after ${duration(Date.parse(endedAt) - Date.parse(requestedAt))}`;
  const drain = drainMs === undefined ? '' : `, with a drain of ${spanOf(drainMs)}`;
  const ending = outcome === 'rolledBack' ? 'rolled back to it' : outcome;
  return [
    `Revision ${revision} (${timeline.images.join(', ')}), called ${displayName}, asked for by ${actor}: ${ending}${took ?? ''}${drain}`,
    ...table([
      ['#', 'TIME', 'TOOK', 'BY', 'STEP', 'EVENT'],
      ...entries.map((entry) => [
        String(entry.version),
        toSeconds(entry.at),
        spanOf(entry.tookMs),
        entry.actor,
        stepName(entry),
        summaryOf(entry),
      ]),
    ]),
  ];
}

function spanOf(ms: number): string {
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : duration(ms);
}

export function momentView(moment: Moment): readonly string[] {
  const revisions = table([
    ['REVISION', 'ROLE', 'DESIRED', 'TRAFFIC', 'IMAGES'],
    ...moment.revisions.map(({ number, role, pods, traffic, images }) => [
      String(number),
      role,
      String(pods),
      trafficOf(traffic),
      images.join(', '),
    ]),
  ]);
  const selectors = moment.selectors.map(({ backend, selects }) => `${backend} selects ${selects}`);
  return [
    placeOf(moment),
    '',
    ...overview(moment),
    '',
    ...revisions,
    ...selectors,
    ...analysesView(moment),
  ];
}

export function diffView({ from, to, changes }: Diff): readonly string[] {
  const rows = changes.map(({ field, before = '-', after = '-' }) => [field, before, after]);
  return [
    `- ${placeOf(from)}`,
    `+ ${placeOf(to)}`,
    '',
    ...(rows.length > 0 ? table([['FIELD', 'BEFORE', 'AFTER'], ...rows]) : ['Nothing differs.']),
  ];
}

function placeOf({ version, at, summary }: Moment): string {
  return `Version ${version}, at ${at}: ${summary}`;
}

function subjectOf({ cluster, namespace = '', name }: Partial<RolloutId>): string {
  return [formatNamespace({ cluster, namespace }), name].filter(Boolean).join('/');
}
