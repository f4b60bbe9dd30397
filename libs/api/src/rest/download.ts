import type { FastifyReply } from 'fastify';
import { Readable } from 'node:stream';
import type { StreamSession } from '../auth/stream-sessions';

/** Sends a stream of chunks as one file. A failure cuts the connection, so that it cannot pass for the end. */
export async function sendFile(
  reply: FastifyReply,
  session: StreamSession,
  file: { readonly name: string; readonly type: string },
  open: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const chunks = (await open(session.signal)) as AsyncIterable<{ text: string }>;
  const { signal } = session;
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
