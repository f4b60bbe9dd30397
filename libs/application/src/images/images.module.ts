import { Module } from '@nestjs/common';
import { RolloutsModule } from '../rollouts/rollouts.module';
import { AnnounceImagesHandler } from './announce-images.handler';

@Module({ imports: [RolloutsModule], providers: [AnnounceImagesHandler] })
export class ImagesModule {}
