import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { CommandBus } from '@nestjs/cqrs';
import { AnnounceImages, Clusters, Forbidden, SignIn } from '@sluice/application';
import type { Principal, WebhookReply } from '@sluice/client';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { ApiOptions } from '../api-options';
import { Authenticator } from '../auth/authenticator';
import { PUBLIC } from '../auth/route-metadata';
import * as fields from '../operations/fields';
import { parse } from '../operations/operation';
import { WEBHOOK_BODY } from '../parsing/body-limits';
import { ProblemError, problemOf, sendProblem } from '../problems';
import { argoCd } from './argocd';
import { senderOf } from './credentials';
import { REGISTRIES } from './registries';
import type { Sender } from './sender';

const SENDERS = new Map<string, Sender>(Object.entries({ ...REGISTRIES, argocd: argoCd }));

/** `POST /webhook?type=...`. It is no controller, because a signature needs the body's own bytes. */
@Injectable()
export class WebhookRoute implements OnModuleInit {
  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(Authenticator) private readonly authenticator: Authenticator,
    @Inject(SignIn) private readonly signIn: SignIn,
    @Inject(Clusters) private readonly clusters: Clusters,
    @Inject(ApiOptions) private readonly options: ApiOptions,
  ) {}

  onModuleInit(): void {
    void this.host.httpAdapter.getInstance<FastifyInstance>().register(async (scope) => {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', (_request, _body, done) => done(null));
      scope.setErrorHandler((error, _request, reply) => sendProblem(reply, problemOf(error)));
      // Each kind of sender has its own way to sign in.
      scope.post('/webhook', PUBLIC, (request) =>
        request.exchange.handle(() => this.receive(request)),
      );
    });
  }

  private async receive(request: FastifyRequest): Promise<WebhookReply> {
    const { headers, exchange } = request;
    const query = request.query as Record<string, unknown>;
    const type = String(query['type'] ?? headers['x-registry-type']);
    const sender = SENDERS.get(type);
    if (!sender)
      throw new ProblemError(
        'bad-request',
        `type: must be one of ${[...SENDERS.keys()].join(', ')}`,
      );
    const secret = this.options.webhookSecrets[type];
    // A signature's sender cannot be known until the whole body has been read.
    const isSigned = secret && 'x-hub-signature-256' in headers;
    const signed = isSigned ? await exchange.readBody(WEBHOOK_BODY) : undefined;
    const identity = senderOf(type, { headers, query }, signed, secret, this.signIn, this.clusters);
    exchange.signIn(await this.authenticator.admit(identity, request.raw.socket));
    const { principal, share } = exchange;
    requireDeployer(principal);
    const body = signed ?? (await exchange.readBody(WEBHOOK_BODY));
    const json = await exchange.parseJson(body, WEBHOOK_BODY);
    const { cluster } = parse(z.object({ cluster: fields.clusters }), query);
    // It reads every rollout that the sender may deploy, so it waits for a turn as a query does.
    const inTurn = <Result>(task: () => Result | Promise<Result>): Promise<Result> =>
      share.queue('query', task);
    const read = await inTurn(() => sender({ headers, query, json }));
    const announced = await this.commands.execute(
      new AnnounceImages({ ...read, type, cluster, inTurn }, { principal, source: 'webhook' }),
    );
    const matches = announced.matches.map(({ id, outcome: { result, message }, ...rest }) => ({
      ...id,
      ...rest,
      result,
      message,
    }));
    const trains = announced.trains.map(({ outcome: { result, message }, ...rest }) => ({
      ...rest,
      result,
      message,
    }));
    return { message: announced.message, matches, ...(trains.length > 0 && { trains }) };
  }
}

/** Which namespace it is about is in the body, but one who may deploy nowhere needs none read. */
function requireDeployer({ name, grants }: Principal): void {
  if (grants.some(({ role }) => role === 'deploy' || role === 'admin')) return;
  throw new Forbidden(`${name} needs the role deploy or admin in a namespace`);
}
