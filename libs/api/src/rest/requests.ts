import type { Caller } from '@sluice/application';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { idempotencyKey } from '../operations/fields';
import { parse, type Operation } from '../operations/operation';
import { ProblemError } from '../problems';
import { waitSeconds } from './long-poll';

export const ifMatch = z
  .string()
  .regex(/^(\*|(W\/)?"\d{1,9}"|\d{1,9})$/, "must be the rollout's ETag")
  .describe('Refuse with 412 if a command or a step of a release has come since this ETag.');

const headers = z.object({
  'sluice-source': z.enum(['rest', 'cli', 'console']).default('rest'),
  'idempotency-key': idempotencyKey.optional(),
  'if-match': ifMatch.optional(),
});

export function conditionsOf(
  { kind }: Operation,
  request: FastifyRequest,
): Omit<Caller, 'principal'> {
  const given = parse(headers, request.headers);
  const source = given['sluice-source'];
  if (kind !== 'command') return { source };
  const version = /\d+/.exec(given['if-match'] ?? '')?.[0];
  return {
    source,
    idempotencyKey: given['idempotency-key'],
    ifVersion: version ? Number(version) : undefined,
  };
}

/** The path's parameters, with a command's body or any other's query. */
export function inputOf(
  operation: Operation,
  request: FastifyRequest,
  body: unknown,
): { input: object; wait?: number | undefined } {
  // To overlook `?cluster=` on a command would be to give it to another cluster's rollout.
  const { cluster } = operation.kind === 'command' ? (request.query as { cluster?: unknown }) : {};
  const params = {
    ...typed(operation, request.params as object),
    ...(cluster !== undefined && { cluster }),
  };
  const given = operation.kind === 'command' ? (body ?? {}) : queryOf(operation, request);
  if (typeof given !== 'object' || Array.isArray(given))
    throw new ProblemError('bad-request', 'the body must be a JSON object');
  const repeated = Object.keys(params).find((key) => key in given);
  if (repeated)
    throw new ProblemError(
      'bad-request',
      `${repeated}: is in the ${repeated === 'cluster' ? 'URL' : 'path'} already`,
    );
  if (!operation.isFinal) return { input: { ...given, ...params } };
  const { wait, ...query } = parse(z.looseObject({ wait: waitSeconds }), given);
  return { input: { ...query, ...params }, wait };
}

/** A URL has only text, so what is meant to be a number or a boolean is read as one. */
function typed({ input }: Operation, texts: object): object {
  const entries = Object.entries(texts).map(([key, value]: [string, unknown]) => {
    const field = Object.hasOwn(input.shape, key) ? (input.shape[key] as z.ZodType) : undefined;
    if (typeof value !== 'string') return [key, value];
    if (field?.safeParse(1).success && /^-?\d+$/.test(value)) return [key, Number(value)];
    const isBoolean = field?.safeParse(true).success && ['true', 'false'].includes(value);
    return [key, isBoolean ? value === 'true' : value];
  });
  return Object.fromEntries(entries) as object;
}

function queryOf(operation: Operation, request: FastifyRequest): object {
  // A browser that reconnects asks for the same URL, and says in this header how far it has come.
  const resumed = 'after' in operation.input.shape && request.headers['last-event-id'];
  return { ...typed(operation, request.query as object), ...(resumed && { after: resumed }) };
}
