import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { ConnectedClusters } from '../clusters/connect';
import { pause } from '../pause';
import { BullQueue } from '../queue/job-queue';
import { PassRunner } from './pass-runner';

/** A queue or a cluster that is away must not keep the worker from starting. */
const PATIENCE_MS = 3000;

/**
 * Connects to the queue and the clusters before the worker listens. Afterwards each of those steps would
 * wait behind the lists and passes of a start, and the first abort would wait for them all.
 */
@Injectable()
export class WarmUp implements OnApplicationBootstrap {
  constructor(
    @Inject(HttpAdapterHost) private readonly host: HttpAdapterHost,
    @Inject(BullQueue) private readonly queue: BullQueue,
    @Inject(PassRunner) private readonly passes: PassRunner,
    @Inject(ConnectedClusters) private readonly clusters: ConnectedClusters,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    // A server that cannot listen must not have taken a job, or touched a rollout.
    const mayBegin = new Promise<void>((resolve) => this.host.listen$.subscribe(resolve));
    const connections = Promise.allSettled([
      this.queue.open({ handle: this.passes.run, mayBegin }),
      ...this.clusters.all.map(({ kube }) => kube.now()),
    ]);
    await Promise.race([connections, pause(PATIENCE_MS)]);
  }
}
