import type { FastifyReply } from 'fastify';
import { Readable } from 'node:stream';

/** Sends a stream of chunks as one file. A failure cuts the connection, so that it cannot pass for the end. */
export function sendFile(
  reply: FastifyReply,
  signal: AbortSignal,
  file: { readonly name: string; readonly type: string },
  chunks: AsyncIterable<{ text: string }>,
): void {
  // The stream's own error would wait for a reader that has stopped, whose token may be revoked.
  signal.addEventListener('abort', () => {
    if (signal.reason) reply.request.raw.socket.destroy();
  });
  const body = Readable.from(chunks, { highWaterMark: 1, signal }).map(
    ({ text }: { text: string }) => text,
  );
  void reply
    .type(`${file.type}; charset=utf-8`)
    .header('content-disposition', `attachment; filename="${file.name}"`)
    .header('cache-control', 'no-store')
    .send(body);
}
