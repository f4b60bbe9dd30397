import { Inject, Injectable } from '@nestjs/common';
import type { Release } from '@sluice/limits';
import { ProblemError } from '../problems';
import { Authenticator } from './authenticator';

/** Under the 5 s that the docs promise, to leave time for the check itself. */
const RECHECK_MS = 4000;

/** A stream's right to stay open. */
export interface StreamSession {
  /** Its reason is a `ProblemError` if the server has ended the stream. */
  readonly signal: AbortSignal;
  close(): void;
}

@Injectable()
export class StreamSessions {
  private readonly sessions = new Set<AbortController>();

  constructor(@Inject(Authenticator) private readonly authenticator: Authenticator) {}

  /**
   * The token is checked against the log now and then, so a stream or a WebSocket ends soon after it
   * expires or is revoked, on whichever replica. `release` is called when it ends.
   */
  open(release: Release, authorization: unknown): StreamSession {
    const ending = new AbortController();
    this.sessions.add(ending);
    const recheck = (): void =>
      void this.authenticator
        .holderOf(authorization)
        .catch((error: unknown) => ending.abort(error));
    const timer = setInterval(recheck, RECHECK_MS).unref();
    ending.signal.addEventListener('abort', () => {
      clearInterval(timer);
      this.sessions.delete(ending);
      release();
    });
    return { signal: ending.signal, close: () => ending.abort(null) };
  }

  closeAll(): void {
    const reason = new ProblemError('unavailable', 'the server is stopping');
    for (const ending of this.sessions) ending.abort(reason);
  }
}
