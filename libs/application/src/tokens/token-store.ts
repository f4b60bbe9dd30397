import type { Grant, IssuedToken, Principal, Token } from '@sluice/client';
import {
  unlessOutrun,
  type EventLog,
  type Origin,
  type Slice,
  type StoredEvent,
} from '@sluice/event-store';
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';

export const TOKEN_STREAMS = '@token/';
const FORM = /^sluice_([0-9a-f]{12})_[\w-]{43}$/;
/** How the log names a token's holder. An OIDC name ends in a host, so it cannot pass for one. */
const HOLDER = / \(token ([0-9a-f]{12})\)$/;

export interface Holder {
  readonly principal: Principal;
  /** Where in the log the token was issued. */
  readonly position: number;
}

type Issued = Pick<Token, 'name' | 'grants' | 'expiresAt'> & { readonly hash: string };

const sha256 = (text: string): Buffer => createHash('sha256').update(text).digest();

export function isSameSecret(given: string, known: string): boolean {
  return timingSafeEqual(sha256(given), sha256(known));
}

export const isApiToken = (secret: string): boolean => FORM.test(secret);

/** The id of the token that an actor signed in with, if it was one. */
export function tokenIdOf(actor: string): string | undefined {
  return HOLDER.exec(actor)?.[1];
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
  ): Promise<IssuedToken> {
    const id = randomBytes(6).toString('hex');
    const secret = `sluice_${id}_${randomBytes(32).toString('base64url')}`;
    const stream = TOKEN_STREAMS + id;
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

  /** One that has been revoked already stays as it is. */
  async revoke(id: string, origin: Origin): Promise<void> {
    const events = [{ type: 'TokenRevoked', schemaVersion: 1, data: {} }];
    await unlessOutrun(
      this.log.append({ stream: TOKEN_STREAMS + id, expectedVersion: 1, events, origin }),
    );
  }

  /** Those that a token has issued, those that they have issued, and so on, nearest first. */
  async issuedThrough(id: string): Promise<readonly Token[]> {
    const byIssuer = new Map<string | undefined, Token[]>();
    for (const token of await this.all()) {
      const issuer = tokenIdOf(token.issuedBy);
      const siblings = byIssuer.get(issuer) ?? [];
      siblings.push(token);
      byIssuer.set(issuer, siblings);
    }
    // The loop also visits what it adds.
    const found = new Set(byIssuer.get(id));
    for (const token of found) for (const next of byIssuer.get(token.id) ?? []) found.add(next);
    return [...found];
  }

  async find(id: string): Promise<Token | undefined> {
    return tokenIn(await this.log.read(TOKEN_STREAMS + id, 0));
  }

  async all(): Promise<readonly Token[]> {
    const streams = await this.log.streams(TOKEN_STREAMS);
    const slices = await this.log.readMany(streams.map((stream) => ({ stream, afterVersion: 0 })));
    // A corrupt stream lets nobody in, so there is nothing to list of it.
    return slices.flatMap((slice) => (slice instanceof Error ? [] : (tokenIn(slice) ?? [])));
  }

  /** Asks the log every time, so that a revocation holds at once on every replica. */
  async holderOf(secret: string): Promise<Holder | undefined> {
    const id = FORM.exec(secret)?.[1];
    if (!id) return undefined;
    const slice = await this.log.read(TOKEN_STREAMS + id, 0);
    const token = tokenIn(slice);
    if (!token || token.revoked || token.expiresAt <= slice.now) return undefined;
    const [{ data, position }] = slice.events as [StoredEvent];
    const { hash } = data as Issued;
    if (!timingSafeEqual(sha256(secret), Buffer.from(hash, 'hex'))) return undefined;
    const { name, grants, expiresAt } = token;
    return { principal: { name: `${name} (token ${id})`, grants, expiresAt }, position };
  }
}

function tokenIn({ events: [first, ...later] }: Pick<Slice, 'events'>): Token | undefined {
  if (!first) return undefined;
  const { name, grants, expiresAt } = first.data as Issued;
  const id = first.stream.slice(TOKEN_STREAMS.length);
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
