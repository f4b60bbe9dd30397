import { Module } from '@nestjs/common';
import { RolloutsModule } from '../rollouts/rollouts.module';
import { TrainsModule } from '../trains/trains.module';
import { ApplyManifestsHandler } from './apply-manifests.handler';

@Module({ imports: [TrainsModule, RolloutsModule], providers: [ApplyManifestsHandler] })
export class ManifestsModule {}
