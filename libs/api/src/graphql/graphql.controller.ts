import { Controller, HttpCode, Inject, Post, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { execute, getOperationAST, type ExecutionResult } from 'graphql';
import type { Exchange } from '../admission/exchange';
import { parse, type Context } from '../operations/operation';
import { manifestsBodyOf } from '../parsing/body-limits';
import { ProblemError } from '../problems';
import { graphqlRequest, prepare, requireSendable } from './prepare';

@ApiExcludeController()
@Controller('graphql')
export class GraphqlController {
  constructor(
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(QueryBus) private readonly queries: QueryBus,
  ) {}

  @Post()
  @HttpCode(200)
  serve(@Req() { exchange }: FastifyRequest): Promise<ExecutionResult> {
    return exchange.handle(() => this.answer(exchange));
  }

  private async answer(exchange: Exchange): Promise<ExecutionResult> {
    const { principal, share } = exchange;
    const body = await exchange.readJson(manifestsBodyOf(principal));
    const prepared = await prepare(parse(graphqlRequest, body), share);
    if (!('document' in prepared)) return { errors: prepared };
    if (getOperationAST(prepared.document, prepared.operationName)?.operation === 'subscription') {
      throw new ProblemError(
        'bad-request',
        'subscriptions are served over a WebSocket at this path',
      );
    }
    const { commands, queries } = this;
    const caller = { principal, source: 'graphql' };
    const { signal } = new AbortController();
    const contextValue: Context = { commands, queries, caller, share, signal };
    return requireSendable(await execute({ ...prepared, contextValue }));
  }
}
