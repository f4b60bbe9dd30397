import { Unauthenticated } from '@sluice/application';
import type { Release } from '@sluice/limits';
import { CloseCode, type WebSocket as Transport } from 'graphql-ws';
import type { IncomingMessage } from 'node:http';
import type { WebSocket } from 'ws';
import type { RateLimits } from '../admission/rate-limits';
import type { Admitted, Authenticator } from '../auth/authenticator';
import type { StreamSessions } from '../auth/stream-sessions';
import { SMALL_BODY } from '../parsing/body-limits';
import { excessIn } from '../parsing/json';
import { ProblemError, problemOf } from '../problems';

/** Enough to sign in with, and no more than HTTP's headers may have. */
const BEFORE_SIGN_IN = { frames: 4, bytes: 16 * 1024 };
const KEEP_ALIVE_MS = 12_000;
const LONGEST_REASON_BYTES = 123;
const [TOO_BIG, TRY_AGAIN_LATER] = [1009, 1013];

/** One WebSocket, with everything that passes over it counted against its caller. */
export class SocketConnection implements Transport {
  authorization: unknown;
  private admitted: Admitted | undefined;
  private readonly held: Release[] = [];
  private framesBeforeSignIn = 0;

  constructor(
    private readonly socket: WebSocket,
    private readonly request: IncomingMessage,
    private readonly authenticator: Authenticator,
    private readonly limits: RateLimits,
    private readonly sessions: StreamSessions,
  ) {
    let hasAnswered = true;
    const keepAlive = setInterval(() => {
      if (hasAnswered) socket.ping();
      else socket.terminate();
      hasAnswered = false;
    }, KEEP_ALIVE_MS);
    this.hold(() => clearInterval(keepAlive));
    socket
      .on('ping', (data) =>
        this.onFrame(() => this.write(data, (sent) => socket.pong(data, false, sent))),
      )
      .on('pong', () => this.onFrame(async () => void (hasAnswered = true)))
      // The library has closed the socket with the cause. Strangers must not be able to fill the log.
      .on('error', () => undefined)
      .once('close', () => this.held.splice(0).forEach((release) => release()));
  }

  get protocol(): string {
    return this.socket.protocol;
  }

  /** A browser cannot set a WebSocket's headers, so the token may come in the first message instead. */
  async signIn(params: Readonly<Record<string, unknown>> = {}): Promise<boolean> {
    this.authorization =
      params['authorization'] ?? params['Authorization'] ?? this.request.headers.authorization;
    try {
      const admitted = await this.admit();
      const session = this.sessions.open(admitted.share.take('sockets'), this.authorization);
      session.signal.addEventListener('abort', () => this.closeFor(session.signal.reason));
      this.hold(session.close);
      this.hold(admitted.keepConnection());
      this.admitted = admitted;
      return true;
    } catch (error) {
      this.closeFor(error);
      return false;
    }
  }

  /** Each operation signs in afresh, so it outlives no token and escapes no limit. */
  admit(): Promise<Admitted> {
    const identity = this.authenticator.holderOf(this.authorization);
    return this.authenticator.admit(identity, this.request.socket);
  }

  onMessage(handle: (message: string) => Promise<void>): void {
    this.socket.on('message', (body: Buffer) => this.onFrame(() => this.receive(body, handle)));
  }

  /** Resolves when the reader has taken it, so a subscription goes no faster than its reader. */
  send(text: string): Promise<void> {
    return this.write(text, (sent) => this.socket.send(text, sent));
  }

  close(code?: number, reason = ''): void {
    const room = new Uint8Array(LONGEST_REASON_BYTES);
    this.socket.close(code, reason.slice(0, new TextEncoder().encodeInto(reason, room).read));
  }

  private onFrame(handle: () => Promise<void>): void {
    const { socket, admitted, limits } = this;
    // A peer that ignores the close could otherwise go on sending until it is cut off.
    if (socket.readyState !== socket.OPEN) return socket.pause();
    if (!admitted && ++this.framesBeforeSignIn > BEFORE_SIGN_IN.frames)
      return this.close(CloseCode.Unauthorized, 'send connection_init first');
    const handled = admitted ? limits.countFrame(admitted.principal).then(handle) : handle();
    handled.catch((error: unknown) => this.closeFor(error));
  }

  private async receive(body: Buffer, handle: (message: string) => Promise<void>): Promise<void> {
    const read = (): { handled: Promise<void> } => {
      const excess = excessIn({ body, values: SMALL_BODY.values });
      if (excess) throw new ProblemError(excess.code, `the message ${excess.fault}`);
      // In an object, or the turn would last as long as the subscription.
      const handled =
        this.socket.readyState === this.socket.OPEN ? handle(String(body)) : undefined;
      return { handled: Promise.resolve(handled).catch((error: unknown) => this.closeFor(error)) };
    };
    const share = this.admitted?.share;
    if (!share) {
      if (body.length <= BEFORE_SIGN_IN.bytes) return read().handled;
      const detail = `a message before connection_ack may have ${BEFORE_SIGN_IN.bytes / 1024} KiB`;
      throw new ProblemError('too-large', detail);
    }
    const held = [share.take('requests')];
    try {
      held.push(share.take('bodies', body.length));
      await (
        await share.queue('turn', read)
      ).handled;
    } finally {
      held.forEach((release) => release());
    }
  }

  private async write(data: string | Buffer, write: (sent: () => void) => void): Promise<void> {
    if (this.socket.readyState !== this.socket.OPEN) return;
    let release: Release | undefined;
    try {
      release = this.admitted?.share.take('replies', Buffer.byteLength(data));
      await new Promise<void>((resolve) => write(() => resolve()));
    } catch (error) {
      this.closeFor(error);
    } finally {
      release?.();
    }
  }

  private hold(release: Release): void {
    if (this.socket.readyState === this.socket.CLOSED) release();
    else this.held.push(release);
  }

  private closeFor(error: unknown): void {
    if (!error) return;
    const { code, message } = problemOf(error);
    if (error instanceof Unauthenticated) this.close(CloseCode.Forbidden, message);
    else if (code === 'internal') this.close(CloseCode.InternalServerError, message);
    else this.close(code === 'too-large' ? TOO_BIG : TRY_AGAIN_LATER, message);
  }
}
