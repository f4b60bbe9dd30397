import {
  Catch,
  HttpException,
  Logger,
  type ArgumentsHost,
  type ExceptionFilter,
} from '@nestjs/common';
import * as application from '@sluice/application';
import { NoSuchMoment } from '@sluice/audit';
import type { Problem } from '@sluice/client';
import { CorruptStream, LogUnavailable } from '@sluice/event-store';
import { Overloaded, OverQuota, TooCostly } from '@sluice/limits';
import type { FastifyReply } from 'fastify';
import { STATUS_CODES } from 'node:http';

const STATUS_OF = {
  'bad-request': 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  timeout: 408,
  conflict: 409,
  'corrupt-stream': 409,
  changed: 412,
  'too-large': 413,
  'unsupported-media-type': 415,
  invalid: 422,
  'idempotency-key-reused': 422,
  'rate-limited': 429,
  internal: 500,
  unavailable: 503,
} as const;

type Code = keyof typeof STATUS_OF;

const CODE_OF: readonly (readonly [abstract new (...parts: never[]) => Error, Code])[] = [
  [application.Unauthenticated, 'unauthenticated'],
  [application.Forbidden, 'forbidden'],
  [application.NotFound, 'not-found'],
  [NoSuchMoment, 'not-found'],
  [application.Conflict, 'conflict'],
  [application.Invalid, 'invalid'],
  [application.KeyReused, 'idempotency-key-reused'],
  [application.Contended, 'unavailable'],
  [application.Unreachable, 'unavailable'],
  [TooCostly, 'too-large'],
  [OverQuota, 'rate-limited'],
  [Overloaded, 'unavailable'],
  [LogUnavailable, 'unavailable'],
  [CorruptStream, 'corrupt-stream'],
];

export class ProblemError extends Error {
  constructor(
    readonly code: Code,
    detail: string,
    readonly findings?: Problem['findings'],
  ) {
    super(detail);
  }

  get problem(): Problem {
    const { code, message: detail, findings } = this;
    const status = STATUS_OF[code];
    return { title: STATUS_CODES[status] ?? code, status, code, detail, findings };
  }
}

const logger = new Logger('api');

/** What a caller is told of any error. One that is not expected is logged, and kept from them. */
export function problemOf(error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  const code = CODE_OF.find(([kind]) => error instanceof kind)?.[1];
  const findings = error instanceof application.InvalidManifests ? error.findings : undefined;
  const problem = code
    ? new ProblemError(code, (error as Error).message, findings)
    : fromFramework(error);
  if (!problem) logger.error(error);
  return problem ?? new ProblemError('internal', "unexpected error: see the server's log");
}

function fromFramework(error: unknown): ProblemError | undefined {
  if (!(error instanceof Error)) return undefined;
  const status =
    error instanceof HttpException
      ? error.getStatus()
      : (error as { statusCode?: number }).statusCode;
  // Its message goes on to the query, which may hold a webhook's secret.
  if (status === 404) return new ProblemError('not-found', error.message.replace(/\?.*/s, ''));
  if (status === 415) return new ProblemError('unsupported-media-type', 'send application/json');
  return status && status < 500 ? new ProblemError('bad-request', error.message) : undefined;
}

export function sendProblem(reply: FastifyReply, { problem }: ProblemError): void {
  if ([429, 503].includes(problem.status)) reply.header('retry-after', '1');
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  void reply.status(problem.status).type('application/problem+json').send(problem);
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse(), problemOf(error));
  }
}
