import { type Grant, type IdentityProvider, type Principal } from '@sluice/client';
import type { Send } from '@sluice/util';
import {
  createRemoteJWKSet,
  customFetch,
  decodeJwt,
  errors,
  jwtVerify,
  type JWTPayload,
  type JWTVerifyGetKey,
} from 'jose';
import { z } from 'zod';
import { Unauthenticated, Unreachable } from '../errors';

export interface OidcIssuer {
  readonly issuer: string;
  readonly audience: string;
  /** With this, people can sign in from the console and with `sluice login`. */
  readonly signIn?: Omit<IdentityProvider, 'issuer'> & {
    /** Of the provider's token and revocation endpoints, where they are not the issuer's. */
    readonly origins: readonly string[];
  };
  /** The claim that names the caller in the history. */
  readonly nameClaim: string;
  /** A rule holds if the token has each of its claims. A list has a value if it includes it. */
  readonly rules: readonly {
    readonly claims: Readonly<Record<string, string>>;
    readonly grants: readonly Grant[];
  }[];
}

const TIMEOUT_MS = 5000;
/** A key that is not known is looked for at most this often, so a rotation takes no longer. */
const COOL_DOWN_MS = 5000;
const CLOCK_TOLERANCE_SECONDS = 5;

const discovery = z.object({ issuer: z.string(), jwks_uri: z.url() });

/** Bearer tokens of people and of CI jobs. Only the issuers that the operator lists are ever called. */
export class Oidc {
  private readonly keys = new Map<string, Promise<JWTVerifyGetKey>>();

  constructor(
    private readonly issuers: readonly OidcIssuer[],
    private readonly send: Send,
    private readonly coolDownMs = COOL_DOWN_MS,
  ) {}

  /** Undefined if it is no token of a listed issuer. Rejects with `Unauthenticated` or `Unreachable`. */
  async holderOf(token: string): Promise<Principal | undefined> {
    const trusted = this.issuers.find(({ issuer }) => issuer === claimedIssuer(token));
    if (!trusted) return undefined;
    const claims = await this.verify(token, trusted);
    const has = ([name, value]: [string, string]): boolean =>
      [claims[name]].flat().some((each) => typeof each !== 'object' && String(each) === value);
    const rules = trusted.rules.filter((rule) => Object.entries(rule.claims).every(has));
    return {
      name: `${String(claims[trusted.nameClaim] ?? claims.sub)} (${new URL(trusted.issuer).host})`,
      grants: rules.flatMap(({ grants }) => grants),
      expiresAt: (claims.exp ?? 0) * 1000,
    };
  }

  private async verify(
    token: string,
    { issuer, audience, signIn }: OidcIssuer,
  ): Promise<JWTPayload> {
    const checks = {
      issuer,
      // Whoever has signed in sends their ID token, which is addressed to the client.
      audience: signIn ? [audience, signIn.clientId] : audience,
      requiredClaims: ['exp', 'sub'],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    };
    try {
      return (await jwtVerify(token, await this.keysOf(issuer), checks)).payload;
    } catch (error) {
      if (error instanceof errors.JWTExpired) throw new Unauthenticated('the token has expired');
      if (error instanceof errors.JWTClaimValidationFailed) {
        throw new Unauthenticated(`the token's "${error.claim}" claim is not accepted`);
      }
      // The base class is what the library throws for a key set that it could not fetch.
      const isAboutToken =
        error instanceof errors.JOSEError &&
        error.constructor !== errors.JOSEError &&
        !(error instanceof errors.JWKSTimeout || error instanceof errors.JWKSInvalid);
      if (isAboutToken) throw new Unauthenticated("the token's signature is not the issuer's");
      throw new Unreachable(`the keys of ${issuer} cannot be fetched`, { cause: error });
    }
  }

  private keysOf(issuer: string): Promise<JWTVerifyGetKey> {
    const known = this.keys.get(issuer);
    if (known) return known;
    const keys = this.discover(issuer);
    this.keys.set(issuer, keys);
    keys.catch(() => setTimeout(() => this.keys.delete(issuer), this.coolDownMs).unref());
    return keys;
  }

  private async discover(issuer: string): Promise<JWTVerifyGetKey> {
    const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const reply = await this.fetch(url, AbortSignal.timeout(TIMEOUT_MS));
    const found = discovery.parse(await reply.json());
    if (found.issuer !== issuer) throw new Error('the discovery document names another issuer');
    return createRemoteJWKSet(new URL(found.jwks_uri), {
      timeoutDuration: TIMEOUT_MS,
      cooldownDuration: this.coolDownMs,
      [customFetch]: (keysUrl, { signal }) => this.fetch(keysUrl, signal),
    });
  }

  /** Node's own `fetch` knows of no proxy. */
  private async fetch(address: string, signal: AbortSignal): Promise<Response> {
    const url = new URL(address);
    const headers = { accept: 'application/json, application/jwk-set+json' };
    const { status, body } = await this.send({ url, method: 'GET', headers }, signal);
    if (status !== 200) throw new Error(`${url.host} answered ${status}`);
    return new Response(body);
  }
}

function claimedIssuer(token: string): string | undefined {
  try {
    return decodeJwt(token).iss;
  } catch {
    return undefined;
  }
}
