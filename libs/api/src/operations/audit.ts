import {
  AcknowledgeRestore,
  ExportAudit,
  GetDelivery,
  GetDiff,
  GetOutline,
  ListReleases,
  RebuildAudit,
  Replay,
  SearchAudit,
  VerifyAudit,
} from '@sluice/application';
import { EXPORT_FORMATS, isMoment } from '@sluice/audit';
import * as replies from '@sluice/client/schemas';
import { HEAD } from '@sluice/event-store';
import { z } from 'zod';
import * as fields from './fields';
import { ROLLOUT } from './fields';
import { command, query, stream, viaCommand, viaQuery, type Operation } from './operation';
const { counter, limit, rollout } = fields;
const part = z.string().min(1).max(1024).optional();

const moment = z
  .string()
  .refine(isMoment, 'must be a version, or a time such as 2030-01-02T09:00:00Z')
  .describe('A version, or an RFC 3339 time.');

const period = {
  cluster: fields.clusters,
  namespace: fields.namespace.optional(),
  name: fields.name.optional(),
  since: fields.time.optional().describe('From this time on.'),
  until: fields.time.optional().describe('Before this time.'),
};

const filter = {
  ...period,
  actor: part.describe('`ada (token 8a71c2d09e44)`, or `ada` for every actor of that name.'),
  image: part.describe('Part of an image of the revision that the event is about.'),
  type: part,
};

async function* chunksOf(texts: AsyncIterable<string>): AsyncGenerator<{ text: string }> {
  for await (const text of texts) yield { text };
}

export const AUDIT: readonly Operation[] = [
  query(
    {
      name: 'releases',
      summary: "Read the timelines of a rollout's releases, newest first",
      path: `${ROLLOUT}/releases`,
      input: {
        ...rollout,
        at: moment.optional().describe('Only those asked for by this version or time.'),
        cursor: counter.optional(),
        limit: limit.default(10),
      },
      reply: replies.timelinePage,
    },
    viaQuery(ListReleases),
  ),
  query(
    {
      name: 'outline',
      summary:
        "Read how long a rollout's history is, and where it has releases, withdrawals and drains",
      path: `${ROLLOUT}/outline`,
      input: rollout,
      reply: replies.outline,
    },
    viaQuery(GetOutline),
  ),
  query(
    {
      name: 'replay',
      summary: 'Read a rollout as it was at some moment',
      path: `${ROLLOUT}/replay`,
      input: { ...rollout, at: moment.optional() },
      reply: replies.moment,
    },
    viaQuery(Replay),
  ),
  query(
    {
      name: 'diff',
      summary: 'Read what changed in a rollout between two moments',
      path: `${ROLLOUT}/diff`,
      input: { ...rollout, from: moment, to: moment.optional() },
      reply: replies.diff,
    },
    viaQuery(GetDiff),
  ),
  query(
    {
      name: 'audit',
      summary: 'Search the events that you may see, newest first',
      path: 'audit',
      input: { ...filter, cursor: counter.optional(), limit },
      reply: replies.auditPage,
    },
    viaQuery(SearchAudit),
  ),
  stream(
    {
      name: 'exportAudit',
      summary: 'Export the events that you may see, oldest first',
      path: 'audit/export',
      input: { ...filter, format: z.enum(['jsonl', 'csv']).default('jsonl') },
      reply: replies.chunk,
      files: EXPORT_FORMATS,
    },
    async (input, { queries, caller }) =>
      chunksOf(await queries.execute(new ExportAudit(input, caller))),
  ),
  query(
    {
      name: 'verifyAudit',
      summary: 'Check that no event has been edited, removed or reordered, and none cut off',
      path: 'audit/verify',
      input: {
        head: z.string().regex(HEAD, 'must be the head that an earlier check gave').optional(),
      },
      reply: replies.verification,
      cost: 50_000,
    },
    viaQuery(VerifyAudit),
  ),
  command(
    {
      name: 'acknowledgeRestore',
      summary:
        'Accept a log that was restored or begun afresh, so that the record follows it again',
      path: 'audit/acknowledge',
      input: { reason: fields.reason },
      reply: replies.acknowledgement,
    },
    viaCommand(AcknowledgeRestore),
  ),
  command(
    {
      name: 'rebuildAudit',
      summary: 'Build the projection behind searches and figures again, while it is in use',
      path: 'audit/rebuild',
      input: {},
      reply: replies.rebuilt,
      cost: 50_000,
    },
    viaCommand(RebuildAudit),
  ),
  query(
    {
      name: 'delivery',
      summary: 'Read delivery figures, by default for the last 30 days',
      path: 'delivery',
      input: { ...period, by: z.enum(['rollout', 'namespace']).default('rollout') },
      reply: replies.deliveryList,
    },
    viaQuery(GetDelivery),
  ),
];
