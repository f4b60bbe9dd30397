import { Inject, Injectable } from '@nestjs/common';
import { SignIn, Unauthenticated } from '@sluice/application';
import type { Principal } from '@sluice/client';
import type { Release } from '@sluice/limits';
import type { Socket } from 'node:net';
import { levelOf, type Share } from '../admission/capacity';
import { Connections } from '../admission/connections';
import { RateLimits } from '../admission/rate-limits';

export interface Admitted {
  readonly principal: Principal;
  readonly share: Share;
  /** Spares the caller's connection from being closed as idle, until it is released. */
  keepConnection(): Release;
}

/** Signs in a request, a webhook's delivery or a WebSocket's operation, and counts it against its caller. */
@Injectable()
export class Authenticator {
  constructor(
    @Inject(SignIn) private readonly signIn: SignIn,
    @Inject(RateLimits) private readonly limits: RateLimits,
    @Inject(Connections) private readonly connections: Connections,
  ) {}

  /** Failures count against their address, so that strangers cannot use up a caller's rate. */
  async admit(identity: Promise<Principal>, socket: Socket, isAbort = false): Promise<Admitted> {
    const principal = await this.connections
      .whileSigningIn(socket, identity)
      .catch(async (error: unknown) => {
        if (error instanceof Unauthenticated)
          await this.limits.countRequest('anonymous', socket.remoteAddress);
        throw error;
      });
    const level = levelOf(principal, isAbort);
    await this.limits.countRequest(level, principal.name);
    return {
      principal,
      share: this.limits.shareOf(level, principal.name),
      keepConnection: () => this.connections.keep(socket, level),
    };
  }

  holderOf(authorization: unknown): Promise<Principal> {
    const token =
      typeof authorization === 'string' ? /^Bearer +(\S+)$/i.exec(authorization)?.[1] : undefined;
    return this.signIn.holderOf(token);
  }
}
