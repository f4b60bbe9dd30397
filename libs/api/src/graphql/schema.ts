import { GraphQLError, GraphQLObjectType, GraphQLSchema, type GraphQLFieldConfig } from 'graphql';
import type { ComplexityEstimator } from 'graphql-query-complexity';
import { z } from 'zod';
import { OPERATIONS } from '../operations';
import * as fields from '../operations/fields';
import { parse, type Context, type Operation } from '../operations/operation';
import { problemOf } from '../problems';
import { argumentsOf, outputTypeOf } from './types';

type Arguments = Readonly<Record<string, unknown>>;

/** What REST has as headers. */
const conditions = z.object({
  idempotencyKey: fields.idempotencyKey.optional(),
  ifVersion: z
    .int()
    .min(0)
    .optional()
    .describe('Refuse if a command or a step of a release has come since this `version`.'),
});

/** Each asks the database, so it costs far more than a field. */
const OPERATION_COST = 1000;

function fieldFor(operation: Operation): GraphQLFieldConfig<unknown, Context, Arguments> {
  const { summary, input, reply, kind } = operation;
  const honoured = (operation.conditions ?? []).map(
    (name) => [name, conditions.shape[name]] as const,
  );
  const run = async (args: Arguments, context: Context): Promise<unknown> => {
    const { idempotencyKey, ifVersion, ...given } = Object.fromEntries(
      Object.entries(args).filter(([, value]) => value !== null),
    );
    try {
      const caller = { ...context.caller, ...parse(conditions, { idempotencyKey, ifVersion }) };
      return await operation.run(given, { ...context, caller });
    } catch (error) {
      throw asGraphqlError(error);
    }
  };
  const complexity: ComplexityEstimator = ({ args, childComplexity }) => {
    const limit = input.shape['limit'] as z.ZodType<number> | undefined;
    const rows = limit?.safeParse(args['limit'] ?? undefined).data ?? 1;
    return (operation.cost ?? OPERATION_COST) + rows * childComplexity;
  };
  return {
    description: `${summary}.`,
    type: outputTypeOf(reply),
    args: argumentsOf({ ...input.shape, ...Object.fromEntries(honoured) }),
    extensions: { complexity },
    ...(kind === 'stream'
      ? {
          subscribe: (_root, args, context) => run(args, context),
          resolve: (item: unknown) => item,
        }
      : { resolve: (_root, args, context) => run(args, context) }),
  };
}

/** With the `code` and `status` that REST would give. */
export function asGraphqlError(error: unknown): GraphQLError {
  const { detail, code, status, findings } = problemOf(error).problem;
  return new GraphQLError(detail, { extensions: { code, status, findings } });
}

function rootType(name: string, kind: Operation['kind']): GraphQLObjectType {
  const operations = OPERATIONS.filter((operation) => operation.kind === kind);
  return new GraphQLObjectType({
    name,
    fields: Object.fromEntries(operations.map((each) => [each.name, fieldFor(each)])),
  });
}

export const SCHEMA = new GraphQLSchema({
  query: rootType('Query', 'query'),
  mutation: rootType('Mutation', 'command'),
  subscription: rootType('Subscription', 'stream'),
});
