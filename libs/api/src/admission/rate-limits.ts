import { Inject, Injectable } from '@nestjs/common';
import type { Principal } from '@sluice/client';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { ApiOptions } from '../api-options';
import { ProblemError } from '../problems';
import { Capacity, levelOf, type PriorityLevel, type Share } from './capacity';

/** Beyond those of a caller's operations, which take two frames each. */
const SPARE_FRAMES_PER_SECOND = 500;

/** How often each caller may ask, and how much they may hold at once. */
@Injectable()
export class RateLimits {
  private readonly requests: RateLimiterMemory;
  private readonly frames: RateLimiterMemory;
  private readonly capacities: Partial<Record<PriorityLevel, Capacity>> = {};

  constructor(@Inject(ApiOptions) private readonly options: ApiOptions) {
    const points = options.requestsPerSecond;
    this.requests = new RateLimiterMemory({ points, duration: 1 });
    this.frames = new RateLimiterMemory({
      points: 2 * points + SPARE_FRAMES_PER_SECOND,
      duration: 1,
    });
  }

  countRequest(level: PriorityLevel, caller: string | undefined): Promise<void> {
    return count(this.requests, `${level} ${caller}`, 'requests');
  }

  countFrame(principal: Principal): Promise<void> {
    return count(this.frames, `${levelOf(principal)} ${principal.name}`, 'WebSocket messages');
  }

  shareOf(level: PriorityLevel, caller: string): Share {
    return (this.capacities[level] ??= new Capacity(this.options.dist)).shareOf(caller);
  }
}

async function count(limiter: RateLimiterMemory, key: string, what: string): Promise<void> {
  await limiter.consume(key).catch(() => {
    throw new ProblemError('rate-limited', `the limit is ${limiter.points} ${what} a second`);
  });
}
