import type { FastifyReply } from 'fastify';
import { once } from 'node:events';
import { problemOf } from '../problems';

/** Well within the idle timeout of a load balancer. */
const HEARTBEAT_MS = 15_000;

/** Sends the next item only when the reader has taken the last. */
export async function sendEvents(
  reply: FastifyReply,
  signal: AbortSignal,
  items: AsyncIterable<{ position?: string }>,
): Promise<void> {
  const { raw } = reply;
  reply.hijack();
  raw.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
    connection: 'close',
  });
  raw.write(': open\n\n');
  const heartbeat = setInterval(() => raw.writableNeedDrain || raw.write(':\n\n'), HEARTBEAT_MS);
  try {
    for await (const item of items) {
      signal.throwIfAborted();
      const id = item.position ? `id: ${item.position}\n` : '';
      if (!raw.write(`${id}data: ${JSON.stringify(item)}\n\n`))
        await once(raw, 'drain', { signal });
    }
    signal.throwIfAborted();
  } catch (error) {
    const cause: unknown = signal.aborted ? signal.reason : error;
    if (cause) raw.write(`event: problem\ndata: ${JSON.stringify(problemOf(cause).problem)}\n\n`);
  } finally {
    clearInterval(heartbeat);
    // One that has stopped reading would keep its connection, and the server from stopping.
    if (raw.writableNeedDrain) raw.destroy();
    else raw.end();
  }
}
