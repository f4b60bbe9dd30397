import type { ExecutionArgs } from 'graphql';
import {
  fieldExtensionsEstimator,
  getComplexity,
  type ComplexityEstimator,
} from 'graphql-query-complexity';

export const MOST_COST = 60_000;
/** With fragments written out. One that spreads another twice doubles the work at each step. */
const MOST_FIELDS = 5000;
/** A field of the schema's own description is resolved for each type, or for each field of each. */
const INTROSPECTION_ROWS = 100;
/** Only an alias makes a field run twice, and within a nested list it does so for every item. */
const ALIAS_COST = 10;

const field: ComplexityEstimator = ({ node, childComplexity }) => {
  const rows = ['__schema', '__type'].includes(node.name.value) ? INTROSPECTION_ROWS : 1;
  return (node.alias ? ALIAS_COST : 1) + rows * childComplexity;
};

/** Throws `GraphQLError` if the document is too large to add up. */
export function costOf({ schema, document, variableValues, operationName }: ExecutionArgs): number {
  return getComplexity({
    schema,
    query: document,
    operationName: operationName ?? undefined,
    variables: variableValues ?? undefined,
    maxQueryNodes: MOST_FIELDS,
    estimators: [fieldExtensionsEstimator(), field],
  });
}
