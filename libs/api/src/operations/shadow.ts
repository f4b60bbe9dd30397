import { GetShadowReleases, GetShadowReport } from '@sluice/application';
import { shadowReleasePage, shadowReport } from '@sluice/client/schemas';
import { z } from 'zod';
import * as fields from './fields';
import { query, viaQuery, type Operation } from './operation';

const filter = {
  since: fields.time.optional().describe('Only releases that began at this time or later.'),
  cursor: fields.counter.optional(),
};

export const SHADOW: readonly Operation[] = [
  query(
    {
      name: 'shadowReport',
      summary:
        'Rank the Rollouts that shadow mode watches by the seconds in which requests could fail',
      path: 'shadow/report',
      input: {
        cluster: fields.cluster,
        namespace: fields.namespace.optional(),
        ...filter,
        limit: fields.limit,
      },
      reply: shadowReport,
    },
    viaQuery(GetShadowReport),
  ),
  query(
    {
      name: 'shadowReleases',
      summary: "List a Rollout's releases as shadow mode saw them, newest first",
      path: `${fields.ROLLOUT}/shadow`,
      input: { ...fields.rollout, ...filter, limit: z.int().min(1).max(50).default(10) },
      reply: shadowReleasePage,
    },
    viaQuery(GetShadowReleases),
  ),
];
