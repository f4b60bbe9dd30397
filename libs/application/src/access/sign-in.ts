import { Unauthenticated } from '../errors';
import type { Oidc } from './oidc';
import { EVERYWHERE, type Principal } from './principal';
import { isSameSecret, type TokenStore } from './token-store';

const ADMIN: Principal = { name: 'admin', grants: [{ role: 'admin', namespace: EVERYWHERE }] };

/** Turns a bearer token into its holder. */
export class SignIn {
  constructor(
    private readonly tokens: TokenStore,
    private readonly oidc: Oidc,
    /** The operator's own, by which the first API token is issued. */
    private readonly adminToken?: string,
  ) {}

  /** Rejects with `Unauthenticated`, or with why it cannot tell. */
  async holderOf(token: string | undefined): Promise<Principal> {
    if (!token) throw new Unauthenticated('send a token, as "Authorization: Bearer TOKEN"');
    if (this.adminToken && isSameSecret(token, this.adminToken)) return ADMIN;
    const holder = (await this.tokens.holderOf(token)) ?? (await this.oidc.holderOf(token));
    if (!holder) throw new Unauthenticated('the token is unknown, expired or revoked');
    return holder;
  }
}
