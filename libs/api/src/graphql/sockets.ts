import {
  Inject,
  Injectable,
  type BeforeApplicationShutdown,
  type OnModuleInit,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { GraphQLError, subscribe, type ExecutionArgs, type ExecutionResult } from 'graphql';
import type { Context as Connection } from 'graphql-ws';
import { useServer, type Extra } from 'graphql-ws/use/ws';
import type { Server } from 'node:http';
import { WebSocketServer } from 'ws';
import { Door, type Seat } from '../door';
import type { Context } from '../operations/operation';
import { prepare } from './prepare';
import { asGraphqlError } from './schema';

type Client = Connection<Record<string, unknown> | undefined, Extra>;

const LARGEST_MESSAGE = 64 * 1024;
/** A reader that leaves this much unread is not coming back. */
const MOST_UNSENT = 16 * 2 ** 20;

/** GraphQL over the graphql-transport-ws protocol, for subscriptions. */
@Injectable()
export class GraphqlSockets implements OnModuleInit, BeforeApplicationShutdown {
  private sockets: WebSocketServer | undefined;

  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(CommandBus) private readonly commands: CommandBus,
    @Inject(QueryBus) private readonly queries: QueryBus,
    @Inject(Door) private readonly door: Door,
  ) {}

  onModuleInit(): void {
    const sockets = new WebSocketServer({
      noServer: true,
      path: '/graphql',
      maxPayload: LARGEST_MESSAGE,
    });
    (this.host.httpAdapter.getHttpServer() as Server).on('upgrade', (request, socket, head) =>
      sockets.handleUpgrade(request, socket, head, (client) => {
        client.on('message', () => client.bufferedAmount > MOST_UNSENT && client.terminate());
        sockets.emit('connection', client, request);
      }),
    );
    useServer(
      {
        onConnect: (client) => this.admit(client).then(Boolean, () => false),
        // Each operation signs in afresh, so an open socket outlives no token and escapes no limit.
        onSubscribe: async (client, _id, payload) => {
          try {
            const caller = { principal: await this.admit(client), source: 'graphql' };
            const prepared = prepare(payload);
            const { commands, queries } = this;
            const contextValue = {
              commands,
              queries,
              caller,
              authorization: authorizationOf(client),
            };
            return 'document' in prepared ? { ...prepared, contextValue } : prepared;
          } catch (error) {
            return [asGraphqlError(error)];
          }
        },
        subscribe: (args) => this.subscribe(args),
      },
      sockets,
    );
    this.sockets = sockets;
  }

  beforeApplicationShutdown(): void {
    this.sockets?.clients.forEach((client) => client.terminate());
  }

  private admit(client: Client): ReturnType<Door['admit']> {
    const address = client.extra.request.socket.remoteAddress ?? '';
    return this.door.admit(() => this.door.holderOf(authorizationOf(client)), address);
  }

  private async subscribe(
    args: ExecutionArgs,
  ): Promise<ExecutionResult | AsyncIterableIterator<ExecutionResult>> {
    const { authorization, ...context } = args.contextValue as Context & { authorization: unknown };
    try {
      const seat = this.door.seat(context.caller.principal, authorization);
      const result = await subscribe({
        ...args,
        contextValue: { ...context, signal: seat.signal },
      });
      if (Symbol.asyncIterator in result) return seated(result, seat);
      seat.leave();
      return result;
    } catch (error) {
      return { errors: [asGraphqlError(error)] };
    }
  }
}

/** A browser cannot set a WebSocket's headers, so the token may come in the first message instead. */
function authorizationOf({ connectionParams = {}, extra }: Client): unknown {
  return (
    connectionParams['authorization'] ??
    connectionParams['Authorization'] ??
    extra.request.headers.authorization
  );
}

/** A generator that is waiting cannot be made to return, so the seat is given up first. */
function seated(
  results: AsyncGenerator<ExecutionResult>,
  seat: Seat,
): AsyncIterableIterator<ExecutionResult> {
  const { signal } = seat;
  async function* relay(): AsyncGenerator<ExecutionResult> {
    try {
      for await (const result of results) {
        signal.throwIfAborted();
        yield result;
      }
      signal.throwIfAborted();
    } catch (error) {
      if (error) yield { errors: [error instanceof GraphQLError ? error : asGraphqlError(error)] };
    } finally {
      seat.leave();
    }
  }
  const relayed = relay();
  return {
    next: () => relayed.next(),
    return() {
      seat.leave();
      return relayed.return(undefined);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
