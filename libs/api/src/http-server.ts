import type { DynamicModule, LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { BODY_LIMIT_BYTES, ProblemError, ProblemFilter, sendProblem } from './problems';

const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

/** An application that takes bounded JSON from local programs, and answers errors as problems. */
export async function createHttpServer(
  root: DynamicModule,
  logger: LoggerService,
): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: BODY_LIMIT_BYTES,
    requestTimeout: 30_000,
    return503OnClosing: false,
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: (error: FastifyError, _request: FastifyRequest, reply: FastifyReply) =>
      sendProblem(reply, new ProblemError('bad-request', error.message)),
  });
  const fastify = adapter.getInstance();
  fastify.removeContentTypeParser('text/plain');
  fastify.addHook('onRequest', (request, reply, next) => {
    const fault = foreignCaller(request);
    if (fault) sendProblem(reply, new ProblemError('forbidden', fault));
    else next();
  });
  const options = { logger, bodyParser: false, abortOnError: false };
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, options);
  return app.useGlobalFilters(new ProblemFilter());
}

/**
 * Nobody signs in, so being on this machine is the only credential. A web page must not borrow it,
 * either by posting here (Origin) or by pointing its own name at loopback (Host).
 */
function foreignCaller({ headers: { host = '', origin } }: FastifyRequest): string | undefined {
  if (!LOOPBACK_HOST.test(host)) return 'the Host header must be localhost, 127.0.0.1 or [::1]';
  if (origin !== undefined && origin !== `http://${host}`)
    return 'requests from other origins are refused';
  return undefined;
}
