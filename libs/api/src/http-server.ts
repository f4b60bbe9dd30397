import type { DynamicModule, LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Principal } from '@sluice/application';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { CONSOLE_ROUTES } from './console-files';
import type { Door } from './door';
import { BODY_LIMIT_BYTES, problemOf, ProblemError, ProblemFilter, sendProblem } from './problems';

/** Any other route needs a token. A webhook has its sender's own way to sign in. */
const OPEN_ROUTES = [
  '/healthz',
  '/readyz',
  '/metrics',
  '/openapi.json',
  '/webhook',
  ...CONSOLE_ROUTES,
];

const principals = new WeakMap<FastifyRequest, Principal>();

export function principalOf(request: FastifyRequest): Principal {
  const principal = principals.get(request);
  if (!principal) throw new Error('a route that needs a caller is among the open ones');
  return principal;
}

/** An application that takes bounded JSON from callers who have signed in, and answers errors as problems. */
export async function createHttpServer(
  root: DynamicModule,
  door: Door,
  logger: LoggerService,
): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: BODY_LIMIT_BYTES,
    requestTimeout: 30_000,
    return503OnClosing: false,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 1024 },
    // Its own message would repeat the URL, which may hold a webhook's secret.
    frameworkErrors: (_error: FastifyError, _request: FastifyRequest, reply: FastifyReply) =>
      sendProblem(reply, new ProblemError('bad-request', 'the url is malformed')),
  });
  const fastify = adapter.getInstance();
  fastify.removeContentTypeParser('text/plain');
  fastify.addHook('onRequest', async (request) => overlookTypeOfNoBody(request));
  // Before the body is read, so that a stranger cannot make the server hold one.
  fastify.addHook('onRequest', async (request, reply) => {
    if (OPEN_ROUTES.includes(request.routeOptions.url ?? '')) return undefined;
    try {
      principals.set(
        request,
        await door.admit(() => door.holderOf(request.headers.authorization), request.ip),
      );
      return undefined;
    } catch (error) {
      sendProblem(reply, problemOf(error));
      return reply;
    }
  });
  fastify.addHook('preClose', async () => door.close());
  const options = { logger, bodyParser: false, abortOnError: false };
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, options);
  return app.useGlobalFilters(new ProblemFilter());
}

/** Many clients name JSON on every call, also on a command that needs no body. */
function overlookTypeOfNoBody({ raw: { headers } }: FastifyRequest): void {
  const hasBody = headers['transfer-encoding'] ?? Number(headers['content-length'] ?? 0);
  if (!hasBody) delete headers['content-type'];
}
