import type { Value } from '@sluice/expr';
import type { z } from 'zod';
import { RequestFailed, type Reply, type Send } from '../egress';
import type { Secrets } from '../secrets';
import type { Aws } from './aws';

/** All that a provider can reach. */
export interface Outside {
  readonly send: Send;
  readonly aws: Aws;
  /** Only for the times in a query. */
  now(): number;
  /** For a template that names none. */
  readonly prometheusAddress?: string | undefined;
}

export interface Call extends Outside {
  readonly secrets: Secrets;
  /** One for the whole measurement. */
  readonly signal: AbortSignal;
}

export interface Sample {
  /** What conditions see. */
  readonly result: Value;
  /** The data in it, if the result has more than that. An empty one, or NaN, passes nothing. */
  readonly evidence?: Value;
}

export const DEFAULT_LOOK_BACK_MS = 300_000;
const DEEPEST_JSON = 64;

/** Undefined if it is not JSON. */
export function parseJson(text: string): Value | undefined {
  let depth = 0;
  for (const [token] of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]/gs)) {
    if (token === ']' || token === '}') depth--;
    if ((token === '[' || token === '{') && ++depth > DEEPEST_JSON) {
      throw new RequestFailed(`the reply nests more than ${DEEPEST_JSON} levels`);
    }
  }
  try {
    return JSON.parse(text) as Value;
  } catch {
    return undefined;
  }
}

export function expectSuccess(who: string, { status }: Reply, detail?: string): void {
  if (status >= 200 && status < 300) return;
  throw new RequestFailed(`${who} answered ${status}${detail ? `: ${detail}` : ''}`);
}

export function readReply<Shape>(
  who: string,
  reply: Reply,
  shape: z.ZodType<Shape>,
  detail?: z.ZodType<string>,
): Shape {
  const json = parseJson(reply.body);
  expectSuccess(who, reply, detail?.safeParse(json).data);
  const { data } = shape.safeParse(json);
  if (data === undefined) throw new RequestFailed(`the reply is not what ${who} sends`);
  return data;
}
