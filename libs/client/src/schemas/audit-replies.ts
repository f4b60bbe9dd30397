import { z } from 'zod';
import {
  analysisKind,
  cluster,
  count,
  historyEntry,
  named,
  nextCursor,
  outcome,
  result,
  revision,
  rolloutStatus,
  step,
  text,
  verdict,
} from './replies';

const time = text.meta({ format: 'date-time' });
const place = { version: count, at: time };

export const auditPage = named('AuditPage', {
  items: z.array(
    named('AuditEntry', {
      ...historyEntry.shape,
      namespace: text.optional(),
      name: text.optional(),
      images: z.array(text),
      stream: text,
      schemaVersion: count,
      recordedAt: time
        .optional()
        .describe('When it was appended, if it happened while the database was away.'),
      seal: text.describe('Covers this event and all before it, in every stream.'),
      masked: z
        .boolean()
        .optional()
        .describe('It was read without the role admin, so it cannot be verified.'),
    }),
  ),
  nextCursor,
  archivedUntil: time
    .optional()
    .describe('Events up to this time are archived, so some may be left out.'),
});

export const chunk = named('Chunk', { text: text.describe('The next part of the file.') });
export const rebuilt = named('Rebuilt', { events: count });

export const verification = named('Verification', {
  intact: z.boolean(),
  events: count,
  head: text.describe('Keep it elsewhere, and give it to a later check.'),
  faults: z.array(text).describe('The first 100.'),
  notes: z
    .array(text)
    .describe('How far the record on the cluster confirms it, and each acknowledged restore.'),
  archiveNotes: z
    .array(text)
    .optional()
    .describe('How much of the log is archived, and so was not checked.'),
});

export const acknowledgement = named('Acknowledgement', {
  result,
  lostHead: text.optional().describe('The head that the record had.'),
});

export const deliveryList = named('DeliveryList', {
  items: z.array(
    named('Delivery', {
      cluster,
      namespace: text,
      name: text.optional(),
      promoted: count,
      aborted: count,
      superseded: count,
      rolledBack: count,
      promotedPerDay: z.number(),
      failureRate: z.number().optional().describe('From 0 to 1.'),
      requestToStableMs: z.number().optional().describe('The median.'),
      timeToRecoverMs: z.number().optional().describe('The median.'),
    }),
  ),
});

const timelineEntry = named('TimelineEntry', {
  ...place,
  type: text,
  summary: text,
  step: step.optional(),
  compensation: z.boolean(),
  ...historyEntry.pick({ actor: true, source: true, reason: true }).shape,
  tookMs: z.number().describe('Since the entry before: the wait that this one ended.'),
  drainMs: z.number().optional().describe('How long the drain took that this one completes.'),
  evidence: z.unknown().optional(),
});

const metricSeries = named('MetricSeries', {
  name: text,
  kind: analysisKind,
  dryRun: z.boolean(),
  successCondition: text.optional(),
  failureCondition: text.optional(),
  thresholds: z.array(z.number()).describe('What its conditions compare the result with.'),
  points: z.array(
    named('MetricPoint', {
      ...place,
      verdict,
      value: text.optional(),
      number: z.number().optional().describe('The value, if it is one number.'),
      message: text.optional(),
      query: text.optional().describe('As it was sent, with secrets masked. Absent if it passed.'),
    }),
  ),
});

const timeline = named('Timeline', {
  revision: count,
  hash: text,
  displayName: revision.shape.displayName,
  images: z.array(text),
  outcome: z
    .enum([...outcome.shape.outcome.options, 'rolledBack'])
    .describe('`rolledBack`: it has brought back a revision that was stable before.'),
  actor: text,
  reason: text.optional(),
  requestedAt: time,
  startedAt: time.optional(),
  endedAt: time.optional(),
  drainMs: z.number().optional().describe('How long its longest drain took.'),
  entries: z.array(timelineEntry),
  traffic: z
    .array(named('TrafficPoint', { ...place, written: z.number(), verified: z.number() }))
    .describe('Its percent of requests, at each change.'),
  metrics: z.array(metricSeries),
});

const archivedThrough = count.optional().describe('The events up to this version are archived.');

export const timelinePage = named('TimelinePage', {
  items: z.array(timeline),
  nextCursor,
  archivedThrough,
});

export const outline = named('Outline', {
  version: count.describe('Of its last event.'),
  archivedThrough,
  marks: z.array(
    named('Mark', { version: count, kind: z.enum(['release', 'withdrawal', 'drain']) }),
  ),
});

export const moment = named('Moment', {
  ...rolloutStatus.omit({ wait: true, ownFreeze: true, runs: true }).shape,
  at: time.describe('Of the last event in it.'),
  summary: text.describe('Of that event.'),
  freeze: rolloutStatus.shape.freeze.describe('Its own.'),
  revisions: z.array(
    named('PastRevision', { ...revision.shape, pods: count.describe('Those asked for.') }),
  ),
  selectors: z.array(named('Selector', { backend: text, selects: text })),
});

export const diff = named('Diff', {
  from: moment,
  to: moment,
  changes: z.array(
    named('Change', { field: text, before: text.optional(), after: text.optional() }),
  ),
});
