import {
  GetDrain,
  GetFleet,
  GetHistory,
  GetOutcome,
  GetRollout,
  ListRollouts,
  WatchEvents,
  WatchRollout,
} from '@sluice/application';
import * as replies from '@sluice/client/schemas';
import { z } from 'zod';
import { ProblemError } from '../problems';
import * as fields from './fields';
import { ROLLOUT } from './fields';
import { query, stream, viaQuery, type Operation } from './operation';
const { counter, limit, rollout } = fields;
const namespace = fields.namespace.optional();

export const ROLLOUT_QUERIES: readonly Operation[] = [
  query(
    {
      name: 'rollouts',
      summary: 'List the rollouts that you may see',
      path: 'rollouts',
      input: {
        cluster: fields.clusters,
        namespace,
        phase: replies.phase.optional(),
        image: z.string().min(1).max(1024).optional().describe('Part of an image that is in play.'),
        cursor: z.string().max(400).optional(),
        limit,
      },
      reply: replies.rolloutPage,
    },
    viaQuery(ListRollouts),
  ),
  query(
    {
      name: 'fleet',
      summary: 'Search the rollouts that you may see, with those that need attention first',
      path: 'fleet',
      input: {
        cluster: fields.clusters,
        search: z
          .string()
          .max(256)
          .optional()
          .describe('Words from its name, namespace or images.'),
        phase: replies.phase.optional(),
        gated: z.boolean().optional().describe('Whether a gate other than a freeze holds it.'),
        cursor: counter.optional(),
        limit: limit.default(50),
      },
      reply: replies.fleet,
    },
    viaQuery(GetFleet),
  ),
  query(
    {
      name: 'rollout',
      summary: "Read a rollout's status",
      path: ROLLOUT,
      input: rollout,
      reply: replies.rolloutStatus,
    },
    viaQuery(GetRollout),
  ),
  query(
    {
      name: 'history',
      summary: "Read a rollout's events, oldest first",
      path: `${ROLLOUT}/history`,
      input: {
        ...rollout,
        type: z.string().max(64).optional(),
        cursor: counter.optional().describe('A `nextCursor`, or any version to start after.'),
        limit,
      },
      reply: replies.historyPage,
    },
    viaQuery(GetHistory),
  ),
  query(
    {
      name: 'outcome',
      summary: 'Read what has become of the revision that a command asked for, or of an image',
      path: `${ROLLOUT}/outcome`,
      input: {
        ...rollout,
        version: fields.ordinal.optional().describe("From the command's reply."),
        image: fields.image
          .refine(
            (text) => !text.includes('='),
            'must be an image reference alone, with no CONTAINER= before it',
          )
          .optional()
          .describe('In place of a version, for one that comes through Git.'),
      },
      reply: replies.outcome,
      isFinal: ({ outcome }) => outcome !== 'waiting' && outcome !== 'running',
    },
    ({ version, image, ...id }, { queries, caller }) => {
      const subject = version ? { version } : image && { image };
      if (!subject || (version && image))
        throw new ProblemError('bad-request', 'version: is required, or image in its place');
      return queries.execute(new GetOutcome({ ...id, ...subject }, caller));
    },
  ),
  query(
    {
      name: 'drain',
      summary: 'Read whether the traffic has left what an abort or a rollback has withdrawn',
      path: `${ROLLOUT}/drain`,
      input: { ...rollout, version: fields.ordinal.describe("From the command's reply.") },
      reply: replies.drain,
      isFinal: ({ outcome }) => outcome !== 'draining',
    },
    viaQuery(GetDrain),
  ),
  stream(
    {
      name: 'events',
      summary: 'Follow the events of the rollouts that you may see',
      path: 'events',
      input: {
        cluster: fields.clusters,
        namespace,
        name: fields.name.optional(),
        after: counter
          .optional()
          .describe('The last `position` seen, or 0 for all. By default, from now on.'),
      },
      reply: replies.historyEntry,
    },
    ({ after, ...filter }, { queries, caller, signal }) =>
      queries.execute(
        new WatchEvents({ ...filter, after: after ? Number(after) : undefined, signal }, caller),
      ),
  ),
  stream(
    {
      name: 'watchRollout',
      summary: "Follow a rollout's status",
      path: `${ROLLOUT}/watch`,
      input: rollout,
      reply: replies.rolloutStatus,
    },
    (id, { queries, caller, signal }) =>
      queries.execute(new WatchRollout({ ...id, signal }, caller)),
  ),
];
