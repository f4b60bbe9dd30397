import { Module } from '@nestjs/common';
import { RolloutsModule } from '../rollouts/rollouts.module';
import { TrainsModule } from '../trains/trains.module';
import { AnnounceImagesHandler } from './announce-images.handler';

@Module({ imports: [TrainsModule, RolloutsModule], providers: [AnnounceImagesHandler] })
export class ImagesModule {}
