import { Inject } from '@nestjs/common';
import { Command, CommandHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { ICommandHandler, IQueryHandler } from '@nestjs/cqrs';
import { originOf, type Caller } from '../caller';
import { NotFound } from '../errors';
import { PORTS, type Ports } from '../ports';
import type { Grant } from './principal';
import type { Token } from './token-store';

// A token is the business of whoever is an admin everywhere that it has a role.

export class IssueToken extends Command<Token & { secret: string }> {
  constructor(
    readonly wanted: { name: string; grants: readonly Grant[]; lifetimeMs: number },
    readonly caller: Caller,
  ) {
    super();
  }
}

export class RevokeToken extends Command<Token> {
  constructor(
    readonly id: string,
    readonly caller: Caller,
  ) {
    super();
  }
}

export class ListTokens extends Query<readonly Token[]> {
  constructor(readonly caller: Caller) {
    super();
  }
}

@CommandHandler(IssueToken)
export class IssueTokenHandler implements ICommandHandler<IssueToken> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ wanted, caller }: IssueToken): Promise<Token & { secret: string }> {
    const { access, tokens } = this.ports;
    for (const { namespace } of wanted.grants)
      access.require(caller.principal, 'administer', namespace);
    return tokens.issue(wanted.name, wanted.grants, wanted.lifetimeMs, originOf(caller));
  }
}

@CommandHandler(RevokeToken)
export class RevokeTokenHandler implements ICommandHandler<RevokeToken> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id, caller }: RevokeToken): Promise<Token> {
    const token = await this.ports.tokens.find(id);
    if (!token || !isInCharge(this.ports, caller, token))
      throw new NotFound(`you are in charge of no token ${id}`);
    if (!token.revoked) await this.ports.tokens.revoke(id, originOf(caller));
    return { ...token, revoked: true };
  }
}

@QueryHandler(ListTokens)
export class ListTokensHandler implements IQueryHandler<ListTokens> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ caller }: ListTokens): Promise<readonly Token[]> {
    return (await this.ports.tokens.all()).filter((token) => isInCharge(this.ports, caller, token));
  }
}

/** A token for a namespace that has since been taken off the operator's list can still be revoked. */
function isInCharge({ access }: Ports, { principal }: Caller, { grants }: Token): boolean {
  const administers = (namespace: string): boolean =>
    access.allows(principal, 'administer', namespace);
  return administers('*') || grants.every(({ namespace }) => administers(namespace));
}
