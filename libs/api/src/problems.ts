import {
  Catch,
  HttpException,
  Logger,
  type ArgumentsHost,
  type ExceptionFilter,
} from '@nestjs/common';
import { Contended, InvalidManifests, KeyReused, UnknownRollout } from '@sluice/application';
import type { Problem } from '@sluice/client';
import { CorruptStream, LogUnavailable } from '@sluice/event-store';
import type { FastifyReply } from 'fastify';
import { STATUS_CODES } from 'node:http';

export const BODY_LIMIT_BYTES = 4 * 2 ** 20;

const STATUS_OF = {
  'bad-request': 400,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'corrupt-stream': 409,
  'too-large': 413,
  'unsupported-media-type': 415,
  invalid: 422,
  'idempotency-key-reused': 422,
  internal: 500,
  unavailable: 503,
} as const;

export class ProblemError extends Error {
  constructor(
    readonly code: keyof typeof STATUS_OF,
    detail: string,
    readonly findings?: Problem['findings'],
  ) {
    super(detail);
  }
}

export function sendProblem(reply: FastifyReply, { code, message, findings }: ProblemError): void {
  const status = STATUS_OF[code];
  const title = STATUS_CODES[status] ?? code;
  const body: Problem = { title, status, code, detail: message, findings };
  if (code === 'unavailable') reply.header('retry-after', '1');
  void reply.status(status).type('application/problem+json').send(body);
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  private readonly logger = new Logger('api');

  catch(error: unknown, host: ArgumentsHost): void {
    const problem = expected(error);
    if (!problem) this.logger.error(error);
    sendProblem(
      host.switchToHttp().getResponse(),
      problem ?? new ProblemError('internal', "unexpected error: see the server's log"),
    );
  }
}

function expected(error: unknown): ProblemError | undefined {
  if (error instanceof ProblemError) return error;
  if (error instanceof HttpException) return fromFramework(error);
  if (error instanceof UnknownRollout) return new ProblemError('not-found', error.message);
  if (error instanceof CorruptStream) return new ProblemError('corrupt-stream', error.message);
  if (error instanceof KeyReused) return new ProblemError('idempotency-key-reused', error.message);
  if (error instanceof InvalidManifests)
    return new ProblemError('invalid', error.message, error.findings);
  if (error instanceof LogUnavailable || error instanceof Contended) {
    return new ProblemError('unavailable', error.message);
  }
  return undefined;
}

function fromFramework(error: HttpException): ProblemError | undefined {
  const status = error.getStatus();
  if (status === 404) return new ProblemError('not-found', error.message);
  if (status === 413) {
    return new ProblemError('too-large', `the request is over ${BODY_LIMIT_BYTES / 2 ** 20} MiB`);
  }
  if (status === 415) return new ProblemError('unsupported-media-type', 'send application/json');
  return status < 500 ? new ProblemError('bad-request', error.message) : undefined;
}
