import {
  AcknowledgeRestore,
  ExportAudit,
  GetDelivery,
  GetDiff,
  ListReleases,
  RebuildAudit,
  Replay,
  SearchAudit,
  VerifyAudit,
} from '@sluice/application';
import { EXPORT_FORMATS, isMoment, type Search } from '@sluice/audit';
import { HEAD } from '@sluice/event-store';
import { z } from 'zod';
import * as replies from '@sluice/client/schemas';
import * as fields from './fields';
import { command, query, stream, type Operation } from './operation';

const ROLLOUT = 'namespaces/:namespace/rollouts/:name';
const { counter, limit, rollout } = fields;
const part = z.string().min(1).max(1024).optional();

const moment = z
  .string()
  .refine(isMoment, 'must be a version, or a time such as 2030-01-02T09:00:00Z')
  .describe('A version, or an RFC 3339 time.');

const period = {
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

function searchOf({ since, until, ...rest }: z.output<z.ZodObject<typeof filter>>): Search {
  const ms = (time: string | undefined): number | undefined =>
    time === undefined ? time : Date.parse(time);
  return { ...rest, since: ms(since), until: ms(until) };
}

async function* chunksOf(texts: AsyncIterable<string>): AsyncGenerator<{ text: string }> {
  for await (const text of texts) yield { text };
}

export const AUDIT: readonly Operation[] = [
  query(
    {
      name: 'releases',
      summary: "Read the timelines of a rollout's releases, newest first",
      path: `${ROLLOUT}/releases`,
      input: z.strictObject({ ...rollout, cursor: counter.optional(), limit: limit.default(10) }),
      reply: replies.timelinePage,
    },
    ({ cursor, limit, ...id }, { queries, caller }) =>
      queries.execute(new ListReleases(id, { cursor, limit }, caller)),
  ),
  query(
    {
      name: 'replay',
      summary: 'Read a rollout as it was at some moment',
      path: `${ROLLOUT}/replay`,
      input: z.strictObject({ ...rollout, at: moment.optional() }),
      reply: replies.moment,
    },
    ({ at, ...id }, { queries, caller }) => queries.execute(new Replay(id, at, caller)),
  ),
  query(
    {
      name: 'diff',
      summary: 'Read what changed in a rollout between two moments',
      path: `${ROLLOUT}/diff`,
      input: z.strictObject({ ...rollout, from: moment, to: moment.optional() }),
      reply: replies.diff,
    },
    ({ from, to, ...id }, { queries, caller }) =>
      queries.execute(new GetDiff(id, { from, to }, caller)),
  ),
  query(
    {
      name: 'audit',
      summary: 'Search the events that you may see, newest first',
      path: 'audit',
      input: z.strictObject({ ...filter, cursor: counter.optional(), limit }),
      reply: replies.auditPage,
    },
    ({ cursor, limit, ...search }, { queries, caller }) => {
      const paging = { limit, before: cursor === undefined ? cursor : Number(cursor) };
      return queries.execute(new SearchAudit(searchOf(search), paging, caller));
    },
  ),
  stream(
    {
      name: 'exportAudit',
      summary: 'Export the events that you may see, oldest first',
      path: 'audit/export',
      input: z.strictObject({ ...filter, format: z.enum(['jsonl', 'csv']).default('jsonl') }),
      reply: replies.chunk,
      files: EXPORT_FORMATS,
    },
    async ({ format, ...search }, { queries, caller }) =>
      chunksOf(await queries.execute(new ExportAudit(searchOf(search), format, caller))),
  ),
  query(
    {
      name: 'verifyAudit',
      summary: 'Check that no event has been edited, removed or reordered, and none cut off',
      path: 'audit/verify',
      input: z.strictObject({
        head: z.string().regex(HEAD, 'must be the head that an earlier check gave').optional(),
      }),
      reply: replies.verification,
      cost: 50_000,
    },
    ({ head }, { queries, caller }) => queries.execute(new VerifyAudit(head, caller)),
  ),
  command(
    {
      name: 'acknowledgeRestore',
      summary:
        'Accept a log that was restored or begun afresh, so that the record follows it again',
      path: 'audit/acknowledge',
      input: z.strictObject({ reason: fields.reason }),
      reply: replies.acknowledgement,
    },
    async (_input, { commands, caller }) => {
      const lostHead = await commands.execute(new AcknowledgeRestore(caller));
      return { result: lostHead ? 'accepted' : 'unchanged', lostHead } as const;
    },
  ),
  command(
    {
      name: 'rebuildAudit',
      summary: 'Build the projection behind searches and figures again, while it is in use',
      path: 'audit/rebuild',
      input: z.strictObject({}),
      reply: replies.rebuilt,
      cost: 50_000,
    },
    async (_input, { commands, caller }) => ({
      events: await commands.execute(new RebuildAudit(caller)),
    }),
  ),
  query(
    {
      name: 'delivery',
      summary: 'Read delivery figures, by default for the last 30 days',
      path: 'delivery',
      input: z.strictObject({ ...period, by: z.enum(['rollout', 'namespace']).default('rollout') }),
      reply: replies.deliveryList,
    },
    async ({ by, ...search }, { queries, caller }) => ({
      items: await queries.execute(new GetDelivery(searchOf(search), by, caller)),
    }),
  ),
];
