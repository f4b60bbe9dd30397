import { Module } from '@nestjs/common';
import { FreezeNamespaceHandler, ListFreezesHandler } from './freezes.handlers';

@Module({ providers: [FreezeNamespaceHandler, ListFreezesHandler] })
export class FreezesModule {}
