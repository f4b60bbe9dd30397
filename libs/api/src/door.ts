import { Unauthenticated, type SignIn } from '@sluice/application';
import type { Principal } from '@sluice/client';
import type { Release } from '@sluice/limits';
import type { Socket } from 'node:net';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { Capacity, levelOf, type PriorityLevel, type Share } from './admission/capacity';
import { Connections } from './admission/connections';
import { ProblemError } from './problems';

/** Under the 5 s that the docs promise, to leave time for the check itself. */
const RECHECK_MS = 4000;
/** Beyond those of a caller's operations, which take two frames each. */
const SPARE_FRAMES_PER_SECOND = 500;

export interface DoorOptions {
  readonly signIn: Pick<SignIn, 'holderOf'>;
  readonly requestsPerSecond: number;
  /** By the type of webhook. */
  readonly webhookSecrets: Readonly<Record<string, string | undefined>>;
  /** The folder of the built code, for its subprocesses. */
  readonly dist: string;
}

export interface Admitted {
  readonly principal: Principal;
  readonly level: PriorityLevel;
  readonly share: Share;
}

/** A stream's right to stay open. */
export interface Seat {
  /** Its reason is a `ProblemError` if the server has ended the stream. */
  readonly signal: AbortSignal;
  leave(): void;
}

/** What every way in goes through: who is calling, how often, and for how long. */
export class Door {
  readonly connections = new Connections();
  private readonly requests: RateLimiterMemory;
  private readonly frames: RateLimiterMemory;
  private readonly capacities: Record<PriorityLevel, Capacity>;
  private readonly seats = new Set<AbortController>();

  constructor(readonly options: DoorOptions) {
    const { requestsPerSecond: points, dist } = options;
    this.requests = new RateLimiterMemory({ points, duration: 1 });
    this.frames = new RateLimiterMemory({
      points: 2 * points + SPARE_FRAMES_PER_SECOND,
      duration: 1,
    });
    this.capacities = {
      anonymous: new Capacity(dist),
      view: new Capacity(dist),
      operate: new Capacity(dist),
      abort: new Capacity(dist),
    };
  }

  /** Failures count against their address, so that strangers cannot use up a caller's rate. */
  async admit(
    identify: () => Promise<Principal>,
    socket: Socket,
    levelFor: (principal: Principal) => PriorityLevel = levelOf,
  ): Promise<Admitted> {
    const principal = await this.connections
      .whileSigningIn(socket, identify())
      .catch(async (error: unknown) => {
        if (error instanceof Unauthenticated)
          await count(this.requests, `anonymous ${socket.remoteAddress}`, 'requests');
        throw error;
      });
    const level = levelFor(principal);
    await count(this.requests, `${level} ${principal.name}`, 'requests');
    return { principal, level, share: this.shareOf(level, principal.name) };
  }

  shareOf(level: PriorityLevel, caller: string): Share {
    return this.capacities[level].shareOf(caller);
  }

  countFrame(principal: Principal): Promise<void> {
    return count(this.frames, `${levelOf(principal)} ${principal.name}`, 'WebSocket messages');
  }

  holderOf(authorization: unknown): Promise<Principal> {
    const token =
      typeof authorization === 'string' ? /^Bearer +(\S+)$/i.exec(authorization)?.[1] : undefined;
    return this.options.signIn.holderOf(token);
  }

  /**
   * The token is checked against the log now and then, so a stream or a WebSocket ends soon after it
   * expires or is revoked, on whichever replica. `release` is called when it ends.
   */
  seat(release: Release, authorization: unknown): Seat {
    const ending = new AbortController();
    this.seats.add(ending);
    const recheck = (): void =>
      void this.holderOf(authorization).catch((error: unknown) => ending.abort(error));
    const timer = setInterval(recheck, RECHECK_MS).unref();
    ending.signal.addEventListener('abort', () => {
      clearInterval(timer);
      this.seats.delete(ending);
      release();
    });
    return { signal: ending.signal, leave: () => ending.abort(null) };
  }

  close(): void {
    const reason = new ProblemError('unavailable', 'the server is stopping');
    for (const ending of this.seats) ending.abort(reason);
  }
}

async function count(limiter: RateLimiterMemory, key: string, what: string): Promise<void> {
  await limiter.consume(key).catch(() => {
    throw new ProblemError('rate-limited', `the limit is ${limiter.points} ${what} a second`);
  });
}
