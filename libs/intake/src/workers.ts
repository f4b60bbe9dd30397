import { clusterOfStream, DEFAULT_CLUSTER } from '@sluice/domain';
import { Worker, type WorkerOptions } from './worker';

/** A process's workers, one for each cluster. They share the log, and nothing that a cluster can hold up. */
export class Workers {
  private readonly byCluster: ReadonlyMap<string, Worker>;

  constructor(clusters: readonly WorkerOptions[]) {
    this.byCluster = new Map(
      clusters.map((options) => [options.kube.cluster ?? DEFAULT_CLUSTER, new Worker(options)]),
    );
  }

  find(cluster = DEFAULT_CLUSTER): Worker | undefined {
    return this.byCluster.get(cluster);
  }

  require(cluster = DEFAULT_CLUSTER): Worker {
    const worker = this.find(cluster);
    if (!worker) throw new Error(`there is no worker for the cluster ${cluster}`);
    return worker;
  }

  /**
   * As `Saga.work`. The default cluster's saga also gets the streams of no cluster, and halts those of
   * one that is no longer listed. It calls no cluster for either.
   */
  work(stream: string): Promise<number | undefined> {
    return (this.find(clusterOfStream(stream)) ?? this.require()).saga.work(stream);
  }

  /** Returns the function that stops them. */
  watch(): () => void {
    const stops = [...this.byCluster.values()].map((worker) => worker.watch());
    return () => stops.forEach((stop) => stop());
  }

  hearOfDatabase(state: 'up' | 'away'): void {
    for (const worker of this.byCluster.values()) worker.hearOfDatabase(state);
  }
}
