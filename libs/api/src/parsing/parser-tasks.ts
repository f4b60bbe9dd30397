// What may take too long for the event loop. Nothing here imports Nest, so the subprocess starts fast.
import {
  buildSchema,
  parse,
  type DocumentNode,
  type GraphQLFormattedError,
  type GraphQLSchema,
} from 'graphql';
import { checkDocument, MOST_TOKENS } from '../graphql/check-document';
import { parseJson } from './json';

let schema: GraphQLSchema | undefined;

function checkLargeDocument(input: {
  readonly sdl: string;
  readonly query: string;
}): DocumentNode | GraphQLFormattedError[] {
  const checked = checkDocument((schema ??= buildSchema(input.sdl)), input.query, MOST_TOKENS);
  if (Array.isArray(checked)) return checked.map((error) => error.toJSON());
  // Each later error would search the whole text again for its line, on the event loop.
  return parse(input.query, { noLocation: true });
}

export const PARSER_TASKS = { parseJson, checkLargeDocument };
