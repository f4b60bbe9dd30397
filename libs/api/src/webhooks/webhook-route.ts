import { Inject, Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { CommandBus } from '@nestjs/cqrs';
import { AnnounceImages } from '@sluice/application';
import type { WebhookReply } from '@sluice/client';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Door } from '../door';
import { problemOf, ProblemError, sendProblem } from '../problems';
import { argoCd } from './argocd';
import { senderOf } from './credentials';
import { REGISTRIES } from './registries';
import type { Sender } from './sender';

const SENDERS = new Map<string, Sender>(Object.entries({ ...REGISTRIES, argocd: argoCd }));
const LARGEST_BODY = 2 ** 20;

/** `POST /webhook?type=...`. It is no controller, because a signature needs the body's own bytes. */
@Injectable()
export class WebhookRoute implements OnModuleInit {
  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(Door) private readonly door: Door,
  ) {}

  onModuleInit(): void {
    void this.host.httpAdapter.getInstance<FastifyInstance>().register(async (scope) => {
      scope.removeAllContentTypeParsers();
      scope.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) =>
        done(null, body),
      );
      scope.setErrorHandler((error, _request, reply) => sendProblem(reply, problemOf(error)));
      scope.post('/webhook', { bodyLimit: LARGEST_BODY }, (request) => this.receive(request));
    });
  }

  private async receive(request: FastifyRequest): Promise<WebhookReply> {
    const { headers } = request;
    const query = request.query as Record<string, unknown>;
    const type = String(query['type'] ?? headers['x-registry-type']);
    const sender = SENDERS.get(type);
    if (!sender)
      throw new ProblemError(
        'bad-request',
        `type: must be one of ${[...SENDERS.keys()].join(', ')}`,
      );
    const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
    const principal = await this.door.admit(
      () => senderOf(type, { headers, query }, body, this.door.options),
      request.ip,
    );
    const announcement = { ...sender({ headers, query, json: jsonIn(body) }), type };
    const heard = await this.commands.execute(
      new AnnounceImages(announcement, { principal, source: 'webhook' }),
    );
    const matches = heard.matches.map(({ id, outcome: { result, message }, ...rest }) => ({
      ...id,
      ...rest,
      result,
      message,
    }));
    return { message: heard.message, matches };
  }
}

function jsonIn(body: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    // The parser's own message quotes the body.
    throw new ProblemError(
      'bad-request',
      'the body is not JSON; have the sender use application/json',
    );
  }
}
