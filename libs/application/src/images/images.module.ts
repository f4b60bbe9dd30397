import { Module } from '@nestjs/common';
import { RolloutsModule } from '../rollouts/rollouts.module';
import { TrainsModule } from '../trains/trains.module';
import { AnnounceImagesHandler } from './announce-images.handler';
import { ImagePolicyIndex } from './image-policy-index.service';

@Module({
  imports: [TrainsModule, RolloutsModule],
  providers: [AnnounceImagesHandler, ImagePolicyIndex],
})
export class ImagesModule {}
