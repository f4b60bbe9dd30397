import { maxAliasesRule } from '@escape.tech/graphql-armor-max-aliases';
import { maxDepthRule } from '@escape.tech/graphql-armor-max-depth';
import {
  GraphQLError,
  parse,
  specifiedRules,
  validate,
  type DocumentNode,
  type GraphQLSchema,
} from 'graphql';

export const MOST_TOKENS = 1000;
export const MOST_ERRORS = 10;
const LONGEST_MESSAGE = 500;
const MOST_LOCATIONS = 10;

/** They count through fragments, and throw. The usual introspection query goes 15 deep. */
const LIMITS = [
  maxDepthRule({ n: 20, flattenFragments: true, ignoreIntrospection: false }),
  maxAliasesRule({ n: 300, allowList: [] }),
];

/** The document, if it is valid and within the limits that need no variables. */
export function checkDocument(
  schema: GraphQLSchema,
  query: string,
  maxTokens: number,
): DocumentNode | GraphQLError[] {
  try {
    const document = parse(query, { maxTokens });
    const rules = [...LIMITS, ...specifiedRules];
    const errors = validate(schema, document, rules, { maxErrors: MOST_ERRORS });
    return errors.length > 0 ? errors.map(refusal) : document;
  } catch (error) {
    // Not `instanceof`: the rules' error may come from the package's other build.
    if (error instanceof Error && error.name === 'GraphQLError') return [refusal(error)];
    throw error;
  }
}

/** A message quotes the input, and may name every field in it, so both are cut short. */
export function refusal({
  message,
  locations,
}: Pick<Error, 'message'> & Partial<Pick<GraphQLError, 'locations'>>): GraphQLError {
  const half = LONGEST_MESSAGE / 2;
  const short =
    message.length > LONGEST_MESSAGE
      ? `${message.slice(0, half)} ... ${message.slice(-half)}`
      : message;
  const error = new GraphQLError(short, { extensions: { code: 'bad-request', status: 400 } });
  return Object.assign(error, { locations: locations?.slice(0, MOST_LOCATIONS) });
}
