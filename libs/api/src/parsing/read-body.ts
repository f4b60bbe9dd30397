import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import { ProblemError } from '../problems';

export interface BodyLimit {
  readonly bytes: number;
  readonly seconds: number;
  tooLarge(): Error;
}

/** Each chunk costs a call and an object, however small it is, so a body of single bytes is refused. */
const FREE_CHUNKS = 256;
const BYTES_PER_CHUNK = 256;

/**
 * `reserve` is told the size so far, or at once the whole if that is declared, and may throw.
 * After a refusal the rest is left unread.
 */
export async function readBody(
  request: IncomingMessage,
  limit: BodyLimit,
  reserve: (bytes: number) => void,
): Promise<Buffer> {
  const admit = (bytes: number): void => {
    if (bytes > limit.bytes) throw limit.tooLarge();
    reserve(bytes);
  };
  const declared = Number(request.headers['content-length'] ?? 0);
  admit(declared);
  // A command's body has usually come with its headers.
  if (declared > 0 && request.readableLength === declared) return request.read() as Buffer;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const end = (error?: unknown): void => {
      clearTimeout(timer);
      stopWatching();
      request.off('data', take).pause();
      if (error) reject(error);
      else resolve(Buffer.concat(chunks));
    };
    const take = (chunk: Buffer): void => {
      try {
        admit((size += chunk.length));
        if (chunks.push(chunk) > FREE_CHUNKS + size / BYTES_PER_CHUNK) {
          const detail = `the body's chunks must average ${BYTES_PER_CHUNK} bytes or more`;
          throw new ProblemError('bad-request', detail);
        }
      } catch (error) {
        end(error);
      }
    };
    const timer = setTimeout(
      () => end(new ProblemError('timeout', `the body must arrive within ${limit.seconds} s`)),
      limit.seconds * 1000,
    );
    const stopWatching = finished(request, (error) =>
      end(error && new ProblemError('bad-request', 'the body was cut short')),
    );
    request.on('data', take);
  });
}
