import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** A new connection each time, as the kubelet makes. One that fails counts as endless. */
const SOURCE = `
  const { parentPort, workerData } = require('node:worker_threads');
  const { get } = require('node:http');
  let [slowest, isAsked] = [0, false];
  parentPort.on('message', () => (isAsked = true));
  (function probe() {
    const start = performance.now();
    const next = (isOk) => {
      slowest = Math.max(slowest, isOk ? performance.now() - start : Infinity);
      if (isAsked) parentPort.postMessage(slowest), ([slowest, isAsked] = [0, false]);
      setTimeout(probe, 20);
    };
    get(workerData, { agent: false }, (reply) => next(reply.resume().statusCode === 200))
      .on('error', () => next(false));
  })();`;

/** Asks /healthz without pause, from a thread of its own so that making the load does not delay it. */
export class Prober {
  private readonly thread: Worker;

  constructor(server: string) {
    this.thread = new Worker(SOURCE, { eval: true, workerData: `${server}/healthz` });
  }

  /** Since the last call. */
  async slowestMs(): Promise<number> {
    this.thread.postMessage('slowest');
    return ((await once(this.thread, 'message')) as [number])[0];
  }

  stop(): Promise<unknown> {
    return this.thread.terminate();
  }
}
