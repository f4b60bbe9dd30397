// What the server holds for a reader must be bounded too, or a caller could ask and never read.
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { SMALL_BYTES } from '../parsing/json';
import { ProblemError } from '../problems';
import type { Exchange } from './exchange';

/** The kernel takes this much at once. It covers every error and every command but `apply`. */
const FREE_BYTES = 16 * 1024;
const SEND_TIMEOUT_MS = 30_000;
const LINGER_MS = 1000;

/** The `onSend` hook. Streams are left alone, since they read on only as fast as their reader. */
export async function boundReply(
  request: FastifyRequest,
  reply: FastifyReply,
  payload: unknown,
): Promise<unknown> {
  // A request that fails before the guard has none.
  const exchange: Exchange | undefined = request.exchange;
  if (!exchange || payload instanceof Readable) return payload;
  // What a stranger can get is one text for all who ask, so it needs no counting.
  const isCounted =
    exchange.isSignedIn && typeof payload === 'string' && payload.length > FREE_BYTES;
  const body = isCounted ? counted(exchange, reply, payload) : payload;
  return hasUnreadBody(request) ? lingering(reply, (body ?? '') as string | Buffer) : body;
}

function counted(exchange: Exchange, reply: FastifyReply, payload: string): string {
  try {
    exchange.hold(exchange.share.take('replies', Buffer.byteLength(payload)));
  } catch (error) {
    // Not a 429, which would say that a command was not recorded.
    const { problem } = new ProblemError('unavailable', (error as Error).message);
    reply.status(problem.status).type('application/problem+json').header('retry-after', '1');
    return JSON.stringify(problem);
  }
  const timer = setTimeout(() => reply.request.raw.socket.destroy(), SEND_TIMEOUT_MS);
  exchange.hold(() => clearTimeout(timer));
  return payload;
}

/** Node would read such a body to its end and throw it away, however long it is. */
function hasUnreadBody({ raw, headers }: FastifyRequest): boolean {
  const length = Number(headers['content-length'] ?? 0);
  const isCostly = headers['transfer-encoding'] !== undefined || length > SMALL_BYTES;
  return raw.complete === false && (isCostly || raw.isPaused());
}

/** Closing with bytes unread resets the connection, so the sender first gets time to read the refusal. */
function lingering(reply: FastifyReply, text: string | Buffer): Readable {
  reply.header('connection', 'close').header('content-length', Buffer.byteLength(text));
  async function* body(): AsyncGenerator<string | Buffer> {
    yield text;
    await sleep(LINGER_MS);
  }
  return Readable.from(body());
}
