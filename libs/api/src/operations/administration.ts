import {
  epochMsOf,
  FreezeNamespace,
  IssueToken,
  ListClusters,
  ListFreezes,
  ListTokens,
  RevokeToken,
} from '@sluice/application';
import * as replies from '@sluice/client/schemas';
import { z } from 'zod';
import * as fields from './fields';
import { command, query, viaCommand, viaQuery, type Operation } from './operation';

const { cluster, namespace, reason } = fields;
const DAY_SECONDS = 86_400;

export const grantInput = z
  .strictObject({
    role: replies.grant.shape.role,
    cluster: fields.clusters,
    namespace: z.union([z.literal('*'), namespace], 'must be a namespace, or *'),
  })
  .meta({ id: 'GrantInput' });

export const ADMINISTRATION: readonly Operation[] = [
  query(
    {
      name: 'whoami',
      summary: 'Say who you are, and what you may do',
      path: 'whoami',
      input: {},
      reply: replies.principal,
    },
    async (_input, { caller }) => caller.principal,
  ),
  query(
    {
      name: 'clusters',
      summary: 'List the clusters in which you have a role',
      path: 'clusters',
      input: {},
      reply: replies.clusterList,
    },
    viaQuery(ListClusters),
  ),
  query(
    {
      name: 'freezes',
      summary: 'List the namespaces that are frozen',
      path: 'freezes',
      input: { cluster: fields.clusters },
      reply: replies.freezeList,
    },
    viaQuery(ListFreezes),
  ),
  command(
    {
      name: 'freezeNamespace',
      summary: "Make a namespace's new releases wait",
      path: 'namespaces/:namespace/freeze',
      input: { cluster, namespace, reason, until: fields.time.optional() },
      reply: replies.namespaceReply,
    },
    async ({ cluster, namespace, reason, until }, { commands, caller }) => {
      const freeze = { reason, until: epochMsOf(until) };
      await commands.execute(new FreezeNamespace({ cluster, namespace, freeze }, caller));
      return { cluster, namespace, result: 'accepted', freeze } as const;
    },
  ),
  command(
    {
      name: 'unfreezeNamespace',
      summary: "Lift a namespace's freeze",
      path: 'namespaces/:namespace/unfreeze',
      input: { cluster, namespace, reason: reason.optional() },
      reply: replies.namespaceReply,
    },
    async ({ cluster, namespace }, { commands, caller }) => {
      const lifted = await commands.execute(new FreezeNamespace({ cluster, namespace }, caller));
      return { cluster, namespace, result: lifted ? 'accepted' : 'unchanged' } as const;
    },
  ),
  query(
    {
      name: 'tokens',
      summary: 'List the API tokens that you are in charge of',
      path: 'tokens',
      input: {},
      reply: replies.tokenList,
    },
    viaQuery(ListTokens),
  ),
  command(
    {
      name: 'issueToken',
      summary: 'Issue an API token. Its secret is in this reply alone',
      path: 'tokens',
      input: {
        name: z
          .string()
          .regex(/^[\w.@-]{1,63}$/, 'must be 1 to 63 letters, digits, "_", ".", "@" or "-"'),
        grants: z.array(grantInput).min(1).max(100),
        expiresInSeconds: z
          .int()
          .min(1)
          .max(730 * DAY_SECONDS)
          .default(90 * DAY_SECONDS),
        reason: reason.optional(),
      },
      reply: replies.issuedToken,
    },
    viaCommand(IssueToken),
  ),
  command(
    {
      name: 'revokeToken',
      summary: 'Revoke an API token, and name the tokens that it has issued',
      path: 'tokens/:id/revoke',
      input: {
        id: z
          .string()
          .regex(
            /^[0-9a-f]{12}$/,
            "must be a token's id: the 12 characters that follow sluice_ in it, which the list of tokens shows too",
          ),
        revokeIssued: z
          .boolean()
          .default(false)
          .describe('Also revoke every token that it has issued, itself or through others.'),
        reason: reason.optional(),
      },
      reply: replies.token,
    },
    viaCommand(RevokeToken),
  ),
];
