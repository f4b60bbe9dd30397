import { Module } from '@nestjs/common';
import { ListClustersHandler } from './list-clusters.handler';
import { VisibilityService } from './visibility.service';

@Module({ providers: [VisibilityService, ListClustersHandler], exports: [VisibilityService] })
export class AccessModule {}
