import type { DynamicModule, LoggerService } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Principal } from '@sluice/client';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Socket } from 'node:net';
import { AcceptQueue, HEADERS_TIMEOUT_MS } from './admission/accept-queue';
import { levelOf, type PriorityLevel } from './admission/capacity';
import { Exchange } from './admission/exchange';
import { boundReply } from './admission/replies';
import { CONSOLE_ROUTES } from './console-files';
import type { Door } from './door';
import { MANIFESTS_BODY } from './parsing/body-limits';
import { ProblemError, ProblemFilter, problemOf, sendProblem } from './problems';

/** Any other route needs a token. A webhook has its sender's own way to sign in. */
const OPEN_ROUTES = [
  '/healthz',
  '/readyz',
  '/metrics',
  '/openapi.json',
  '/webhook',
  ...CONSOLE_ROUTES,
];

const ABORT_ROUTE = '/v1/namespaces/:namespace/rollouts/:name/abort';

/** An application that takes bounded JSON from callers who have signed in, and answers errors as problems. */
export async function createHttpServer(
  root: DynamicModule,
  door: Door,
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
  const fastify = adapter.getInstance();
  const accepted = new AcceptQueue(fastify.server);
  fastify.server.on('connection', (socket: Socket) => door.connections.accept(socket));
  // Each handler reads its own body, once it knows what the caller may send.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/json', (_request, _body, done) => done(null));
  fastify.addHook('onRequest', async (request) => overlookTypeOfNoBody(request));
  fastify.addHook('onRequest', (request, reply, done) => {
    admit(door, request, reply).then(
      (isAdmitted) => isAdmitted && done(),
      (error: unknown) => sendProblem(reply, problemOf(error)),
    );
  });
  fastify.addHook('onSend', boundReply);
  fastify.addHook('preClose', async () => {
    accepted.close();
    door.close();
  });
  const options = { logger, bodyParser: false, abortOnError: false };
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, options);
  return app.useGlobalFilters(new ProblemFilter());
}

/** Before the body is read, so that a stranger cannot make the server hold one. False if the sender has left. */
async function admit(door: Door, request: FastifyRequest, reply: FastifyReply): Promise<boolean> {
  const exchange = new Exchange(request, door);
  door.connections.begin(request.raw.socket, reply.raw, () => exchange.end());
  if (exchange.isOver) return false;
  const route = request.routeOptions.url ?? '';
  if (OPEN_ROUTES.includes(route)) return true;
  // Even a caller whose own script has used up its rate and its quotas can still abort.
  const levelFor = (principal: Principal): PriorityLevel =>
    route === ABORT_ROUTE && levelOf(principal) === 'operate' ? 'abort' : levelOf(principal);
  await exchange.signIn(() => door.holderOf(request.headers.authorization), levelFor);
  return !exchange.isOver;
}

/** Many clients name JSON on every call, also on a command that needs no body. */
function overlookTypeOfNoBody({ raw: { headers } }: FastifyRequest): void {
  const hasBody = headers['transfer-encoding'] ?? Number(headers['content-length'] ?? 0);
  if (!hasBody) delete headers['content-type'];
}
