import { isWithin } from '@sluice/limits';
import {
  getOperationAST,
  getVariableValues,
  GraphQLError,
  printSchema,
  type DocumentNode,
  type ExecutionArgs,
  type ExecutionResult,
} from 'graphql';
import { z } from 'zod';
import type { Share } from '../admission/capacity';
import { ProblemError } from '../problems';
import { checkDocument, MOST_ERRORS, refusal } from './check-document';
import { costOf, MOST_COST } from './cost';
import { SCHEMA } from './schema';

export const graphqlRequest = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

type Request = z.output<typeof graphqlRequest>;
type Prepared = ExecutionArgs | readonly GraphQLError[];

/**
 * Validation is quadratic in repeated fields and exponential in fragments, so only a document as
 * short as a single command is checked on the event loop.
 */
const SHORT = { characters: 1024, tokens: 100 };
const SDL = printSchema(SCHEMA);
const LARGEST_RESULT_MiB = 8;

/** A request that is fit to run, or why it is not. */
export async function prepare(request: Request, share: Share): Promise<Prepared> {
  const { query } = request;
  const checked =
    (query.length <= SHORT.characters && (await share.queue('turn', () => checkShort(query)))) ||
    (await share.parse('checkLargeDocument', { sdl: SDL, query }));
  if (Array.isArray(checked)) return checked.map(refusal);
  return share.queue('turn', () => withVariables(checked, request));
}

/** Undefined if it has too many tokens to be checked here. */
function checkShort(query: string): DocumentNode | GraphQLError[] | undefined {
  const checked = checkDocument(SCHEMA, query, SHORT.tokens);
  const isLong = Array.isArray(checked) && checked[0]?.message.includes(`${SHORT.tokens} tokens`);
  return isLong ? undefined : checked;
}

function withVariables(document: DocumentNode, { variables, operationName }: Request): Prepared {
  const operation = getOperationAST(document, operationName);
  if (!operation) return [refusal({ message: 'operationName must name one operation' })];
  // First, because the cost is worked out with no limit on the number of errors.
  const { errors } = getVariableValues(
    SCHEMA,
    operation.variableDefinitions ?? [],
    variables ?? {},
    {
      maxErrors: MOST_ERRORS,
    },
  );
  if (errors) return errors.map(refusal);
  const args = { schema: SCHEMA, document, variableValues: variables, operationName };
  try {
    const cost = costOf(args);
    if (cost <= MOST_COST) return args;
    return [refusal({ message: `the query costs ${cost}, and the limit is ${MOST_COST}` })];
  } catch (error) {
    if (error instanceof GraphQLError) return [refusal(error)];
    throw error;
  }
}

/** Aliases repeat a value for almost nothing, until the result is written out. */
export function requireSendable(result: ExecutionResult): ExecutionResult {
  const sent = [result.data, result.errors?.map((error) => error.toJSON())];
  if (isWithin(sent, { bytes: LARGEST_RESULT_MiB * 2 ** 20 })) return result;
  const detail = `the result is past the limit of ${LARGEST_RESULT_MiB} MiB; ask for fewer rows or fields`;
  throw new ProblemError('too-large', detail);
}
