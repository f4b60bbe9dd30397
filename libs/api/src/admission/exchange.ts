import type { Principal } from '@sluice/client';
import type { Release } from '@sluice/limits';
import type { FastifyRequest } from 'fastify';
import type { Admitted } from '../auth/authenticator';
import { parseJson, SMALL_BYTES, type JsonLimit } from '../parsing/json';
import { readBody, type BodyLimit } from '../parsing/read-body';
import { ProblemError } from '../problems';
import type { Share } from './capacity';

/** Parsing this much costs less than waiting for a turn does. */
const TINY_BYTES = 1024;

declare module 'fastify' {
  interface FastifyRequest {
    /** Set by the guard, before any handler. */
    exchange: Exchange;
  }
}

/** One request and its response: who sent it, and what it holds of their share. */
export class Exchange {
  /** The response has been sent, or cannot be any more. An AbortSignal would slow every command. */
  isOver = false;
  private onOver: (() => void) | undefined;
  private caller: Principal | undefined;
  private readonly held: Release[] = [];
  private isHandling = false;

  constructor(
    private readonly request: FastifyRequest,
    /** That of its address, until it has signed in. */
    public share: Share,
  ) {}

  get principal(): Principal {
    if (!this.caller) throw new Error('a route that needs a caller is public');
    return this.caller;
  }

  get isSignedIn(): boolean {
    return this.caller !== undefined;
  }

  signIn({ principal, share, keepConnection }: Admitted): void {
    this.hold(share.take('requests'));
    this.hold(keepConnection());
    [this.caller, this.share] = [principal, share];
  }

  end(): void {
    this.isOver = true;
    this.onOver?.();
    this.settle();
  }

  /** For a stream, whose handler runs until it is told to stop. */
  whenOver(stop: () => void): void {
    this.onOver = stop;
    if (this.isOver) stop();
  }

  hold(release: Release): void {
    this.held.push(release);
    this.settle();
  }

  /** Runs a route's handler. What the request holds stays counted until then, even if its sender has left. */
  async handle<Result>(handler: () => Promise<Result>): Promise<Result> {
    // Its share has been given back, so its work would go uncounted.
    if (this.isOver) throw new ProblemError('bad-request', 'the sender has left');
    this.isHandling = true;
    try {
      return await handler();
    } finally {
      this.isHandling = false;
      this.settle();
    }
  }

  readBody(limit: BodyLimit): Promise<Buffer> {
    // A stranger's small body is bounded by the number of connections. If it took from a quota,
    // other strangers could use that up, and GitHub does not send a refused delivery again.
    const free = this.isSignedIn ? TINY_BYTES : SMALL_BYTES;
    let counted = 0;
    return readBody(this.request.raw, limit, (bytes) => {
      if (bytes <= Math.max(free, counted)) return;
      this.hold(this.share.take('bodies', bytes - counted));
      counted = bytes;
    });
  }

  async parseJson(body: Buffer, { values }: JsonLimit): Promise<unknown> {
    const input = { body, values };
    const parsed =
      body.length <= TINY_BYTES
        ? parseJson(input)
        : body.length <= SMALL_BYTES
          ? await this.share.queue('turn', () => parseJson(input))
          : await this.share.parse('parseJson', input);
    if ('value' in parsed) return parsed.value;
    throw new ProblemError(parsed.code, `the body ${parsed.fault}`);
  }

  /** Undefined if there is no body. */
  async readJson(limit: BodyLimit & JsonLimit): Promise<unknown> {
    const body = await this.readBody(limit);
    return body.length === 0 ? undefined : this.parseJson(body, limit);
  }

  private settle(): void {
    if (!this.isOver || this.isHandling) return;
    for (const release of this.held.splice(0)) release();
  }
}
