import secureJson from 'secure-json-parse';

/** JSON of up to this size is parsed on the event loop. */
export const SMALL_BYTES = 64 * 1024;
const DEEPEST = 64;
const UTF8 = new TextDecoder();

export interface JsonLimit {
  readonly values: number;
}

export interface JsonInput extends JsonLimit {
  readonly body: Uint8Array;
}

/** A `fault` goes on from its subject, such as "the body". */
export interface JsonFault {
  readonly code: 'bad-request' | 'too-large';
  readonly fault: string;
}

export function parseJson(input: JsonInput): { readonly value: unknown } | JsonFault {
  try {
    return excessIn(input) ?? { value: secureJson.parse(UTF8.decode(input.body)) };
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const { message } = error as Error;
    const place = / at position \d+(?=( \(line.*\))?$)/.exec(message)?.[0] ?? '';
    const fault = message.startsWith('Object contains forbidden prototype')
      ? 'has a key that JSON here may not have: __proto__, or constructor with prototype'
      : `is not JSON${place}; send application/json`;
    return { code: 'bad-request', fault };
  }
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] =
  Buffer.from('"\\,[]{}');

/**
 * Counts before anything is built. Work goes by the number of values and not of bytes: 4 MiB hold
 * over a million empty objects, each of which would be parsed, validated and given an error.
 */
export function excessIn({ body, values }: JsonInput): JsonFault | undefined {
  let [count, depth, isInText] = [0, 0, false];
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) isInText = !isInText;
    else if (isInText) at += Number(byte === BACKSLASH);
    else if (byte === CLOSE_LIST || byte === CLOSE_MAP) depth--;
    else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_MAP) {
      if (byte !== COMMA && ++depth > DEEPEST)
        return tooLarge(`is nested deeper than the limit of ${DEEPEST} levels, at byte ${at}`);
      if (++count > values)
        return tooLarge(`has more than the limit of ${values} JSON values, at byte ${at}`);
    }
  }
  return undefined;
}

const tooLarge = (fault: string): JsonFault => ({ code: 'too-large', fault });
