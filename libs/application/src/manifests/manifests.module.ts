import { Module } from '@nestjs/common';
import { RolloutsModule } from '../rollouts/rollouts.module';
import { ApplyManifestsHandler } from './apply-manifests.handler';

@Module({ imports: [RolloutsModule], providers: [ApplyManifestsHandler] })
export class ManifestsModule {}
