import { Module } from '@nestjs/common';
import { IssueTokenHandler, ListTokensHandler, RevokeTokenHandler } from './tokens.handlers';

@Module({ providers: [IssueTokenHandler, RevokeTokenHandler, ListTokensHandler] })
export class TokensModule {}
