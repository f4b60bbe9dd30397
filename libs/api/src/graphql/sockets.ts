import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnModuleInit,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import {
  execute,
  GraphQLError,
  subscribe,
  type ExecutionArgs,
  type ExecutionResult,
} from 'graphql';
import { handleProtocols, makeServer, type SubscribePayload } from 'graphql-ws';
import type { Server } from 'node:http';
import { WebSocketServer } from 'ws';
import { RateLimits } from '../admission/rate-limits';
import { Authenticator } from '../auth/authenticator';
import { StreamSessions, type StreamSession } from '../auth/stream-sessions';
import type { Context } from '../operations/operation';
import { SMALL_BODY } from '../parsing/body-limits';
import { prepare, requireSendable } from './prepare';
import { asGraphqlError } from './schema';
import { SocketConnection } from './socket-connection';

const OPTIONS = {
  noServer: true,
  path: '/graphql',
  handleProtocols,
  maxPayload: SMALL_BODY.bytes,
  // Each piece of a message is an object until the message is whole, however small it is.
  maxFragments: 256,
  maxBufferedChunks: 1024,
  // One packet can hold thousands of frames. This gives each its own turn of the event loop.
  allowSynchronousEvents: false,
  // Pongs are counted like any other reply.
  autoPong: false,
  // For a peer that ignores the close, such as the holder of a revoked token.
  closeTimeout: 1000,
};

/** GraphQL over the graphql-transport-ws protocol, for subscriptions. */
@Injectable()
export class GraphqlSockets implements OnModuleInit, BeforeApplicationShutdown {
  private readonly sockets = new WebSocketServer(OPTIONS);

  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(QueryBus) private readonly queries: QueryBus,
    @Inject(Authenticator) private readonly authenticator: Authenticator,
    @Inject(RateLimits) private readonly limits: RateLimits,
    @Inject(StreamSessions) private readonly sessions: StreamSessions,
  ) {}

  onModuleInit(): void {
    const protocol = makeServer<Record<string, unknown> | undefined, SocketConnection>({
      onConnect: ({ extra, connectionParams }) => extra.signIn(connectionParams),
      onSubscribe: ({ extra }, _id, payload) => this.prepare(extra, payload),
      execute: (args) => this.execute(args),
      subscribe: (args) => this.subscribe(args),
    });
    (this.host.httpAdapter.getHttpServer() as Server).on('upgrade', (request, socket, head) =>
      this.sockets.handleUpgrade(request, socket, head, (client) => {
        const connection = new SocketConnection(
          client,
          request,
          this.authenticator,
          this.limits,
          this.sessions,
        );
        const closed = protocol.opened(connection, connection);
        client.once('close', (code, reason) => void closed(code, String(reason)));
      }),
    );
  }

  beforeApplicationShutdown(): void {
    this.sockets.clients.forEach((client) => client.terminate());
  }

  private async prepare(
    connection: SocketConnection,
    payload: SubscribePayload,
  ): Promise<ExecutionArgs | readonly GraphQLError[]> {
    try {
      const { authorization } = connection;
      const { principal, share } = await connection.admit();
      const prepared = await prepare(payload, share);
      const { commands, queries } = this;
      const caller = { principal, source: 'graphql' };
      const contextValue = { commands, queries, caller, share, authorization };
      return 'document' in prepared ? { ...prepared, contextValue } : prepared;
    } catch (error) {
      return [asGraphqlError(error)];
    }
  }

  private async execute(args: ExecutionArgs): Promise<ExecutionResult> {
    try {
      return requireSendable(await execute(args));
    } catch (error) {
      return { errors: [asGraphqlError(error)] };
    }
  }

  private async subscribe(
    args: ExecutionArgs,
  ): Promise<ExecutionResult | AsyncIterableIterator<ExecutionResult>> {
    const { authorization, ...context } = args.contextValue as Context & { authorization: unknown };
    try {
      const session = this.sessions.open(context.share.take('streams'), authorization);
      const result = await subscribe({
        ...args,
        contextValue: { ...context, signal: session.signal },
      });
      if (Symbol.asyncIterator in result) return withinSession(result, session);
      session.close();
      return result;
    } catch (error) {
      return { errors: [asGraphqlError(error)] };
    }
  }
}

/** A generator that is waiting cannot be made to return, so the session is closed first. */
function withinSession(
  results: AsyncGenerator<ExecutionResult>,
  session: StreamSession,
): AsyncIterableIterator<ExecutionResult> {
  const { signal } = session;
  async function* relay(): AsyncGenerator<ExecutionResult> {
    try {
      for await (const result of results) {
        signal.throwIfAborted();
        yield requireSendable(result);
      }
      signal.throwIfAborted();
    } catch (error) {
      if (error) yield { errors: [error instanceof GraphQLError ? error : asGraphqlError(error)] };
    } finally {
      session.close();
    }
  }
  const relayed = relay();
  return {
    next: () => relayed.next(),
    return() {
      session.close();
      return relayed.return(undefined);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
