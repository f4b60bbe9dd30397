import type { Principal } from '@sluice/client';
import { EVERY_CLUSTER } from '@sluice/domain';
import { Unauthenticated } from '../errors';
import type { RecordKeeper } from '../record/record-keeper';
import { isApiToken, isSameSecret, type TokenStore } from '../tokens/token-store';
import { EVERYWHERE } from './access';
import type { Oidc } from './oidc';

const ADMIN: Principal = {
  name: 'admin',
  grants: [{ role: 'admin', cluster: EVERY_CLUSTER, namespace: EVERYWHERE }],
};

/** Turns a bearer token into its holder. */
export class SignIn {
  constructor(
    private readonly tokens: TokenStore,
    private readonly record: RecordKeeper,
    private readonly oidc: Oidc,
    /** The operator's own, by which the first API token is issued. */
    private readonly adminToken?: string,
  ) {}

  /** Rejects with `Unauthenticated`, or with why it cannot tell. */
  async holderOf(token: string | undefined): Promise<Principal> {
    if (!token) throw new Unauthenticated('send a token, as "Authorization: Bearer TOKEN"');
    if (this.adminToken && isSameSecret(token, this.adminToken)) return ADMIN;
    const holder = (await this.holderOfApiToken(token)) ?? (await this.oidc.holderOf(token));
    if (!holder) throw new Unauthenticated('the token is unknown, expired or revoked');
    return holder;
  }

  /** A restored database may have lost a revocation, and gets it back before the token is trusted. */
  private async holderOfApiToken(secret: string): Promise<Principal | undefined> {
    if (!isApiToken(secret)) return undefined;
    for (;;) {
      // In this order, or another replica could end the doubt just after the token was read as good.
      const uncheckedThrough = await this.record.uncheckedThrough();
      const holder = await this.tokens.holderOf(secret);
      if (!holder || holder.position > uncheckedThrough) return holder?.principal;
      await this.record.restoreRevocations();
    }
  }
}
