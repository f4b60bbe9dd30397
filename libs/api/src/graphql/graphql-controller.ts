import { Controller, HttpCode, Inject, Post, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { execute, getOperationAST, type ExecutionResult } from 'graphql';
import { principalOf } from '../http-server';
import { parse, type Context } from '../operations/operation';
import { ProblemError } from '../problems';
import { graphqlRequest, prepare } from './prepare';

@ApiExcludeController()
@Controller('graphql')
export class GraphqlController {
  constructor(
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(QueryBus) private readonly queries: QueryBus,
  ) {}

  @Post()
  @HttpCode(200)
  async serve(@Req() request: FastifyRequest): Promise<ExecutionResult> {
    const prepared = prepare(parse(graphqlRequest, request.body));
    if (!('document' in prepared)) return { errors: prepared };
    if (getOperationAST(prepared.document, prepared.operationName)?.operation === 'subscription') {
      throw new ProblemError(
        'bad-request',
        'subscriptions are served over a WebSocket at this path',
      );
    }
    const { commands, queries } = this;
    const caller = { principal: principalOf(request), source: 'graphql' };
    const contextValue: Context = {
      commands,
      queries,
      caller,
      signal: new AbortController().signal,
    };
    return execute({ ...prepared, contextValue });
  }
}
