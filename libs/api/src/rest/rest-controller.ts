import { Controller, Get, HttpCode, Inject, Post, Req, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Door } from '../door';
import { principalOf } from '../http-server';
import { OPERATIONS } from '../operations';
import { parse, type Operation } from '../operations/operation';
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

  async serve(operation: Operation, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { commands, queries, door } = this;
    const caller = { principal: principalOf(request), ...conditionsOf(operation, request) };
    const run = (signal: AbortSignal): Promise<unknown> =>
      operation.run(inputOf(operation, request), { commands, queries, caller, signal });
    if (operation.kind === 'stream') {
      const { files } = operation;
      const format = files && String(parse(operation.input, inputOf(operation, request))['format']);
      const seat = door.seat(caller.principal, request.headers.authorization);
      if (!format) return sendEvents(reply, seat, run);
      return sendFile(reply, seat, { name: `sluice.${format}`, type: files[format] ?? '' }, run);
    }
    const result = await run(NEVER);
    const { version } = result as { version?: number };
    if (version) reply.header('etag', `"${version}"`);
    await reply.header('cache-control', 'no-store').send(result);
  }
}

for (const operation of OPERATIONS) {
  const { prototype } = RestController;
  const { name, path, kind } = operation;
  const descriptor = {
    value(this: RestController, request: FastifyRequest, reply: FastifyReply): Promise<void> {
      return this.serve(operation, request, reply);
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
