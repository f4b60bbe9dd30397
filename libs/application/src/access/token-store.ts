import { amend, type EventLog, type Origin, type Slice } from '@sluice/event-store';
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Grant, Principal } from './principal';

const STREAM = '@token/';
const FORM = /^sluice_([0-9a-f]{12})_[\w-]{43}$/;

export interface Token {
  readonly id: string;
  readonly name: string;
  readonly grants: readonly Grant[];
  readonly issuedBy: string;
  /** Epoch milliseconds. */
  readonly issuedAt: number;
  readonly expiresAt: number;
  readonly revoked: boolean;
}

type Issued = Pick<Token, 'name' | 'grants' | 'expiresAt'> & { readonly hash: string };

const sha256 = (text: string): Buffer => createHash('sha256').update(text).digest();

export function isSameSecret(given: string, known: string): boolean {
  return timingSafeEqual(sha256(given), sha256(known));
}

/** API tokens, a stream each. A secret is 256 random bits, so its hash tells nothing. */
export class TokenStore {
  constructor(private readonly log: EventLog) {}

  /** The secret is in the result, and nowhere else. */
  async issue(
    name: string,
    grants: readonly Grant[],
    lifetimeMs: number,
    origin: Origin,
  ): Promise<Token & { secret: string }> {
    const id = randomBytes(6).toString('hex');
    const secret = `sluice_${id}_${randomBytes(32).toString('base64url')}`;
    const stream = STREAM + id;
    const { now } = await this.log.read(stream, 0);
    const data: Issued = {
      name,
      grants,
      expiresAt: now + lifetimeMs,
      hash: sha256(secret).toString('hex'),
    };
    const events = [{ type: 'TokenIssued', schemaVersion: 1, data }];
    const token = tokenIn({
      events: await this.log.append({ stream, expectedVersion: 0, events, origin }),
    });
    if (!token) throw new Error('an append stored nothing');
    return { ...token, secret };
  }

  async revoke(id: string, origin: Origin): Promise<void> {
    await amend(
      this.log,
      STREAM + id,
      { type: 'TokenRevoked', schemaVersion: 1, data: {} },
      origin,
    );
  }

  async find(id: string): Promise<Token | undefined> {
    return tokenIn(await this.log.read(STREAM + id, 0));
  }

  async all(): Promise<readonly Token[]> {
    const streams = await this.log.streams(STREAM);
    const slices = await this.log.readMany(streams.map((stream) => ({ stream, afterVersion: 0 })));
    // A corrupt stream lets nobody in, so there is nothing to list of it.
    return slices.flatMap((slice) => (slice instanceof Error ? [] : (tokenIn(slice) ?? [])));
  }

  /** Asks the log every time, so that a revocation holds at once on every replica. */
  async holderOf(secret: string): Promise<Principal | undefined> {
    const id = FORM.exec(secret)?.[1];
    if (!id) return undefined;
    const slice = await this.log.read(STREAM + id, 0);
    const token = tokenIn(slice);
    if (!token || token.revoked || token.expiresAt <= slice.now) return undefined;
    const { hash } = slice.events[0]?.data as Issued;
    if (!timingSafeEqual(sha256(secret), Buffer.from(hash, 'hex'))) return undefined;
    return {
      name: `${token.name} (token ${id})`,
      grants: token.grants,
      expiresAt: token.expiresAt,
    };
  }
}

function tokenIn({ events: [first, ...later] }: Pick<Slice, 'events'>): Token | undefined {
  if (!first) return undefined;
  const { name, grants, expiresAt } = first.data as Issued;
  const id = first.stream.slice(STREAM.length);
  return {
    id,
    name,
    grants,
    expiresAt,
    issuedAt: first.at,
    issuedBy: first.origin.actor,
    revoked: later.length > 0,
  };
}
