import { Unauthenticated, type Principal, type SignIn } from '@sluice/application';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { ProblemError } from './problems';

const STREAMS_PER_CALLER = 100;
const RECHECK_MS = 5000;

export interface DoorOptions {
  readonly signIn: Pick<SignIn, 'holderOf'>;
  readonly requestsPerSecond: number;
  /** By the type of webhook. */
  readonly webhookSecrets: Readonly<Record<string, string | undefined>>;
}

/** A stream's right to stay open. */
export interface Seat {
  /** Its reason is a `ProblemError` if the server has ended the stream. */
  readonly signal: AbortSignal;
  leave(): void;
}

/** What every way in goes through: who is calling, how often, and for how long. */
export class Door {
  private readonly limiter: RateLimiterMemory;
  private readonly seats = new Map<string, Set<AbortController>>();

  constructor(readonly options: DoorOptions) {
    this.limiter = new RateLimiterMemory({ points: options.requestsPerSecond, duration: 1 });
  }

  /** Failures count against their address, so that strangers cannot use up a caller's rate. */
  async admit(identify: () => Promise<Principal>, address: string): Promise<Principal> {
    const principal = await identify().catch(async (error: unknown) => {
      if (error instanceof Unauthenticated) await this.count(`from ${address}`);
      throw error;
    });
    await this.count(principal.name);
    return principal;
  }

  holderOf(authorization: unknown): Promise<Principal> {
    const token =
      typeof authorization === 'string' ? /^Bearer +(\S+)$/i.exec(authorization)?.[1] : undefined;
    return this.options.signIn.holderOf(token);
  }

  /** The token is checked again now and then, so a stream ends soon after it expires or is revoked. */
  seat({ name }: Principal, authorization: unknown): Seat {
    const taken = this.seats.get(name) ?? new Set();
    if (taken.size >= STREAMS_PER_CALLER) {
      throw new ProblemError(
        'rate-limited',
        `a caller may have ${STREAMS_PER_CALLER} streams open`,
      );
    }
    const ending = new AbortController();
    this.seats.set(name, taken.add(ending));
    const recheck = (): void =>
      void this.holderOf(authorization).catch((error: unknown) => ending.abort(error));
    const timer = setInterval(recheck, RECHECK_MS).unref();
    ending.signal.addEventListener('abort', () => {
      clearInterval(timer);
      taken.delete(ending);
      if (taken.size === 0) this.seats.delete(name);
    });
    return { signal: ending.signal, leave: () => ending.abort(null) };
  }

  close(): void {
    const reason = new ProblemError('unavailable', 'the server is stopping');
    for (const taken of this.seats.values()) for (const ending of taken) ending.abort(reason);
  }

  private async count(key: string): Promise<void> {
    await this.limiter.consume(key).catch(() => {
      throw new ProblemError(
        'rate-limited',
        `the limit is ${this.options.requestsPerSecond} requests a second`,
      );
    });
  }
}
