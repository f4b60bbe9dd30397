import { getOperationAST, GraphQLError, parse, validate, visit, type ExecutionArgs } from 'graphql';
import { getComplexity, fieldExtensionsEstimator, simpleEstimator } from 'graphql-query-complexity';
import { z } from 'zod';
import { SCHEMA } from './schema';

export const graphqlRequest = z.object({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

const MOST_TOKENS = 1000;
/** The usual introspection query goes 13 deep. */
const DEEPEST = 15;
const MOST_COST = 60_000;
/** A fragment that spreads another twice doubles the work at each step. */
const MOST_SPREADS = 20;

/** A request that is fit to run, or why it is not. */
export function prepare(
  request: z.output<typeof graphqlRequest>,
): ExecutionArgs | readonly GraphQLError[] {
  const { query, variables: variableValues, operationName } = request;
  const refusal = (message: string): GraphQLError[] => [
    new GraphQLError(message, { extensions: { code: 'bad-request', status: 400 } }),
  ];
  try {
    const document = parse(query, { maxTokens: MOST_TOKENS });
    let [depth, deepest, spreads] = [0, 0, 0];
    visit(document, {
      Field: {
        enter: () => void (deepest = Math.max(deepest, ++depth)),
        leave: () => void depth--,
      },
      FragmentSpread: () => void spreads++,
    });
    if (deepest > DEEPEST) return refusal(`a query may be ${DEEPEST} fields deep`);
    if (spreads > MOST_SPREADS) return refusal(`a query may spread ${MOST_SPREADS} fragments`);
    const errors = validate(SCHEMA, document);
    if (errors.length > 0) return errors;
    if (!getOperationAST(document, operationName))
      return refusal('operationName must name one operation');
    const cost = getComplexity({
      schema: SCHEMA,
      query: document,
      operationName: operationName ?? undefined,
      variables: variableValues ?? undefined,
      estimators: [fieldExtensionsEstimator(), simpleEstimator()],
    });
    if (cost > MOST_COST) return refusal(`the query costs ${cost}, and the limit is ${MOST_COST}`);
    return { schema: SCHEMA, document, variableValues, operationName };
  } catch (error) {
    if (error instanceof GraphQLError) return [error];
    throw error;
  }
}
