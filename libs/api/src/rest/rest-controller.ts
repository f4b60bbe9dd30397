import { Controller, Get, HttpCode, Inject, Post, Req, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { handle, type Exchange } from '../admission/exchange';
import { Door } from '../door';
import { OPERATIONS } from '../operations';
import { parse, type Operation } from '../operations/operation';
import { manifestsBodyOf, SMALL_BODY } from '../parsing/body-limits';
import { sendFile } from './download';
import { documented } from './openapi';
import { conditionsOf, inputOf } from './requests';
import { sendEvents } from './server-sent-events';

const NEVER = new AbortController().signal;

/** A route for each operation. */
@Controller('v1')
export class RestController {
  constructor(
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(QueryBus) private readonly queries: QueryBus,
    @Inject(Door) private readonly door: Door,
  ) {}

  async serve(operation: Operation, exchange: Exchange, reply: FastifyReply): Promise<void> {
    const { commands, queries, door } = this;
    const { principal, share } = exchange;
    const { request } = reply;
    const caller = { principal, ...conditionsOf(operation, request) };
    const limit = operation.takesManifests ? manifestsBodyOf(principal) : SMALL_BODY;
    const body = operation.kind === 'command' ? await exchange.readJson(limit) : undefined;
    const input = inputOf(operation, request, body);
    const run = (signal: AbortSignal): Promise<unknown> =>
      operation.run(input, { commands, queries, caller, share, signal });
    if (operation.kind === 'stream') {
      const { files } = operation;
      const format = files && String(parse(operation.input, input)['format']);
      const seat = door.seat(share.take('streams'), request.headers.authorization);
      exchange.whenOver(seat.leave);
      if (!format) return sendEvents(reply, seat, run);
      return sendFile(reply, seat, { name: `sluice.${format}`, type: files[format] ?? '' }, run);
    }
    const result = await run(NEVER);
    const { version } = result as { version?: number };
    if (version) reply.header('etag', `"${version}"`);
    void reply.header('cache-control', 'no-store').send(result);
  }
}

for (const operation of OPERATIONS) {
  const { prototype } = RestController;
  const { name, path, kind } = operation;
  const descriptor = {
    value(this: RestController, request: FastifyRequest, reply: FastifyReply): Promise<void> {
      return handle(request, (exchange) => this.serve(operation, exchange, reply));
    },
  };
  Object.defineProperty(descriptor.value, 'name', { value: name });
  Object.defineProperty(prototype, name, descriptor);
  for (const decorate of [
    (kind === 'command' ? Post : Get)(path),
    HttpCode(200),
    documented(operation),
  ]) {
    decorate(prototype, name, descriptor);
  }
  Req()(prototype, name, 0);
  Res()(prototype, name, 1);
}
