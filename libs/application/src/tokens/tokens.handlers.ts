import { Inject } from '@nestjs/common';
import {
  CommandHandler,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type {
  IssuedToken,
  Page,
  RevokedToken,
  RevokeRequest,
  Token,
  TokenRequest,
} from '@sluice/client';
import { Access } from '../access/access';
import { inBatches } from '../batches';
import { originOf, type Caller } from '../caller';
import { NotFound, Unauthenticated } from '../errors';
import { CallerCommand, CallerQuery } from '../messages';
import { RecordKeeper } from '../record/record-keeper';
import { tokenIdOf, TokenStore } from './token-store';

// A token is the business of whoever is an admin everywhere that it has a role.

export class IssueToken extends CallerCommand<
  TokenRequest & { expiresInSeconds: number },
  IssuedToken
> {}

export class RevokeToken extends CallerCommand<RevokeRequest & { id: string }, RevokedToken> {}

export class ListTokens extends CallerQuery<object, Page<Token>> {}

@CommandHandler(IssueToken)
export class IssueTokenHandler implements ICommandHandler<IssueToken> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(TokenStore) private readonly tokens: TokenStore,
  ) {}

  async execute({
    input: { name, grants, expiresInSeconds },
    caller,
  }: IssueToken): Promise<IssuedToken> {
    for (const grant of grants) this.access.require(caller, 'administer', grant);
    const origin = originOf(caller);
    const token = await this.tokens.issue(name, grants, expiresInSeconds * 1000, origin);
    // A revocation looks for issued tokens after its own append, and this looks for a revocation
    // after its own. So of two that race, at least one sees the other.
    const issuer = tokenIdOf(origin.actor);
    if (!issuer || (await this.tokens.find(issuer))?.revoked === false) return token;
    await this.tokens.revoke(token.id, { ...origin, reason: 'its issuer was revoked meanwhile' });
    throw new Unauthenticated('the token has been revoked');
  }
}

@CommandHandler(RevokeToken)
export class RevokeTokenHandler implements ICommandHandler<RevokeToken> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(TokenStore) private readonly tokens: TokenStore,
    @Inject(RecordKeeper) private readonly record: RecordKeeper,
  ) {}

  /** A token grants no more than its issuer has, so whoever is in charge of that is of these too. */
  async execute({ input: { id, revokeIssued }, caller }: RevokeToken): Promise<RevokedToken> {
    const token = await this.tokens.find(id);
    if (!token || !isInCharge(this.access, caller, token))
      throw new NotFound(`you are in charge of no token ${id}`);
    const revoke = (each: Token): Promise<void> => this.tokens.revoke(each.id, originOf(caller));
    await revoke(token);
    let issued = await this.tokens.issuedThrough(id);
    // Until it is revoked, each of them can issue more.
    while (revokeIssued && issued.some(({ revoked }) => !revoked)) {
      for (const batch of inBatches(issued.filter(({ revoked }) => !revoked)))
        await Promise.all(batch.map(revoke));
      issued = await this.tokens.issuedThrough(id);
    }
    const recorded = await this.record.keeps([token, ...(revokeIssued ? issued : [])]);
    return { ...token, revoked: true, issued, recorded };
  }
}

@QueryHandler(ListTokens)
export class ListTokensHandler implements IQueryHandler<ListTokens> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(TokenStore) private readonly tokens: TokenStore,
  ) {}

  async execute({ caller }: ListTokens): Promise<Page<Token>> {
    return {
      items: (await this.tokens.all()).filter((token) => isInCharge(this.access, caller, token)),
    };
  }
}

/** A token for a place that has since been taken off the operator's lists can still be revoked. */
function isInCharge(access: Access, caller: Caller, { grants }: Token): boolean {
  return grants.every(
    (grant) =>
      access.administersAll(caller, grant.cluster) || access.allows(caller, 'administer', grant),
  );
}
