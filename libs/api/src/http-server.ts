import type { DynamicModule, LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Socket } from 'node:net';
import { AcceptQueue, HEADERS_TIMEOUT_MS } from './admission/accept-queue';
import { Connections } from './admission/connections';
import { boundReply } from './admission/replies';
import { AuthGuard } from './auth/auth.guard';
import { StreamSessions } from './auth/stream-sessions';
import { MANIFESTS_BODY } from './parsing/body-limits';
import { ProblemError, ProblemFilter, problemOf, sendProblem } from './problems';

/** An application that takes bounded JSON from callers who have signed in, and answers errors as problems. */
export async function createHttpServer(
  root: DynamicModule,
  logger: LoggerService,
): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    // For a body that no handler reads. By default Node looks only every 30 s, and allows headers 60.
    requestTimeout: (MANIFESTS_BODY.seconds + 5) * 1000,
    http: { headersTimeout: HEADERS_TIMEOUT_MS, connectionsCheckingInterval: 2000 },
    return503OnClosing: false,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 1024 },
    // Its own message would repeat the URL, which may hold a webhook's secret.
    frameworkErrors: (_error: FastifyError, _request: FastifyRequest, reply: FastifyReply) =>
      sendProblem(reply, new ProblemError('bad-request', 'the url is malformed')),
  });
  const options = { logger, bodyParser: false, abortOnError: false };
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, options);
  const [guard, connections] = [app.get(AuthGuard), app.get(Connections)];
  const fastify = adapter.getInstance();
  const accepted = new AcceptQueue(fastify.server);
  fastify.server.on('connection', (socket: Socket) => connections.accept(socket));
  // Each handler reads its own body, once it knows what the caller may send.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', (_request, _body, done) => done(null));
  fastify.addHook('onRequest', async (request) => overlookTypeOfNoBody(request));
  fastify.addHook('onRequest', (request, reply, done) => {
    guard.admit(request, reply).then(
      (isAdmitted) => isAdmitted && done(),
      (error: unknown) => sendProblem(reply, problemOf(error)),
    );
  });
  fastify.addHook('onSend', boundReply);
  fastify.addHook('preClose', async () => {
    accepted.close();
    app.get(StreamSessions).closeAll();
  });
  return app.useGlobalFilters(new ProblemFilter());
}

/** Many clients name JSON on every call, also on a command that needs no body. */
function overlookTypeOfNoBody({ raw: { headers } }: FastifyRequest): void {
  const hasBody = headers['transfer-encoding'] ?? Number(headers['content-length'] ?? 0);
  if (!hasBody) delete headers['content-type'];
}
