import { Inject, Injectable } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Connections } from '../admission/connections';
import { Exchange } from '../admission/exchange';
import { RateLimits } from '../admission/rate-limits';
import { Authenticator } from './authenticator';

/**
 * The global guard. It runs from Fastify's `onRequest` hook and not as a `CanActivate`, which Nest
 * calls only for a controller's route, and only once Fastify has accepted the body's media type.
 * A stranger gets 401 before either is looked at, and cannot make the server hold a body.
 */
@Injectable()
export class AuthGuard {
  constructor(
    @Inject(Authenticator) private readonly authenticator: Authenticator,
    @Inject(RateLimits) private readonly limits: RateLimits,
    @Inject(Connections) private readonly connections: Connections,
  ) {}

  /** Rejects with why the request is refused. False if its sender has left. */
  async admit(request: FastifyRequest, reply: FastifyReply): Promise<boolean> {
    const { socket } = request.raw;
    const { isPublic, isAbort } = request.routeOptions.config;
    const exchange = new Exchange(request, this.limits.shareOf('anonymous', request.ip));
    request.exchange = exchange;
    this.connections.begin(socket, reply.raw, () => exchange.end());
    if (!isPublic && !exchange.isOver) {
      const identity = this.authenticator.holderOf(request.headers.authorization);
      exchange.signIn(await this.authenticator.admit(identity, socket, isAbort));
    }
    return !exchange.isOver;
  }
}
