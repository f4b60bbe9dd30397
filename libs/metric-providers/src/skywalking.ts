import type { Value } from '@sluice/expr';
import {
  fields,
  isList,
  isObject,
  optionalString,
  parseDuration,
  text,
} from '@sluice/manifest-core';
import { jsonEscaped, RequestFailed } from '@sluice/util';
import { z } from 'zod';
import { graphqlRequest, readGraphql } from './graphql';
import { DEFAULT_LOOK_BACK_MS, type Call, type MetricProvider, type Sample } from './provider';
import { checkDuration, checkUrl } from './rules';
import { sendAs, urlOf } from './sign-in';

const schema = fields({ address: text, query: text, interval: optionalString });

type Fields = z.infer<typeof schema>;

export const skywalking: MetricProvider<Fields> = {
  schema,
  check({ address, interval }, at, report) {
    checkUrl(address, [...at, 'address'], report);
    checkDuration(interval, [...at, 'interval'], report);
  },
  // GraphQL's strings have JSON's escapes.
  escapeInQuery: jsonEscaped,
  timeoutMs: () => 30_000,
  queryOf: ({ query }) => query,
  sample,
};

const data = z.record(z.string(), z.custom<Value>());

/** The reply's `data`, whose shape is the query's. */
async function sample({ address, query, interval = '' }: Fields, call: Call): Promise<Sample> {
  const now = call.now();
  const start = now - (parseDuration(interval) ?? DEFAULT_LOOK_BACK_MS);
  const duration = { start: minuteOf(start), end: minuteOf(now), step: 'MINUTE' };
  const request = graphqlRequest(urlOf(address, '/graphql'), query, { duration });
  const result = readGraphql('SkyWalking', await sendAs({}, request, call), data);
  const answers = Object.values(result);
  for (const answer of answers) {
    // `execExpression` has its fault in a field, and not among GraphQL's errors.
    const error = isObject(answer) && answer['error'];
    if (error && typeof error === 'string') throw new RequestFailed(`SkyWalking reports: ${error}`);
  }
  return { result, evidence: answers.some(lacksData) ? null : answers };
}

/** As in `2030-01-31 2359`, in UTC. */
function minuteOf(ms: number): string {
  return new Date(ms).toISOString().slice(0, 16).replace('T', ' ').replace(':', '');
}

/** Whether it has a series, or a single value, with no data at all. */
function lacksData(part: unknown): boolean {
  if (isList(part)) return part.some(isPoint) ? part.every(isGap) : part.some(lacksData);
  if (!isObject(part)) return false;
  if (isPoint(part)) return isGap(part);
  return Object.entries(part).some(([name, inner]) =>
    isList(inner) && inner.length === 0 ? ['values', 'results'].includes(name) : lacksData(inner),
  );
}

function isPoint(part: unknown): boolean {
  return isObject(part) && 'value' in part && !('key' in part);
}

/** A minute with no data reads as 0, and only `isEmptyValue` can tell that a 0 is real. */
function isGap(point: unknown): boolean {
  if (!isObject(point)) return false;
  const { value, isEmptyValue = value === 0 || value === null } = point;
  return isEmptyValue === true;
}
