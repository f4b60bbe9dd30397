import { Composer, CST, type Document, Lexer, type LineCounter, Parser } from 'yaml';
import { LIMITS, PAST_LIMIT } from '../limits';

/** Ends the reading of a file: it is past a limit, or is not YAML at all. */
export class Unreadable extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

/** The documents of a YAML or JSON stream, with every scalar left as text. */
export function parseStream(text: string, lines: LineCounter): Iterable<Document.Parsed> {
  const composer = new Composer({
    schema: 'failsafe',
    resolveKnownTags: false,
    merge: false,
    // The library's check for repeated keys is quadratic; `ValueBuilder` makes its own.
    uniqueKeys: false,
  });
  return composer.compose(tokenize(text, lines));
}

// Fed one lexeme at a time, so that a limit stops the work before the recursive composer starts.
function* tokenize(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  const isJson = /^\s*\{/.test(text);
  let count = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    if (++count > LIMITS.tokens) throw new Unreadable(parser.offset, PAST_LIMIT.tokens);
    if (isJson && lexeme === '{' && holdsWholeObject(parser)) {
      // JSON objects follow one another with no `---` between them.
      yield* parser.end();
      yield* parser.next(CST.DOCUMENT);
    }
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return yield* parser.end();
    }
    // The stack also holds the document and the scalar in hand.
    if (parser.stack.length > LIMITS.depth + 2) {
      throw new Unreadable(parser.offset, PAST_LIMIT.depth);
    }
  }
  yield* parser.end();
}

function holdsWholeObject({ stack: [document, open] }: Parser): boolean {
  const value = open ?? (document?.type === 'document' ? document.value : undefined);
  return value?.type === 'flow-collection' && value.end.length > 0;
}
