import { Module } from '@nestjs/common';
import { HandOverHandler } from './hand-over.handler';

@Module({ providers: [HandOverHandler] })
export class HandoverModule {}
