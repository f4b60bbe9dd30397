import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';

/** A page that has timed out must not hold the others up for as long again. */
const LONGEST_REST_MS = 1000;

export type InTurn = <Page>(read: () => Promise<Page>) => Promise<Page>;

/**
 * Paces the long lists with which watches begin: one page at a time, and then a rest as long as the page took.
 * Read all at once, they would fill the API server and the worker's thread, ahead of an abort's calls.
 */
export class ListPacer {
  private readonly turns = new PQueue({ concurrency: 1 });
  private lists = 0;

  /** For the further pages of one list. The oldest list goes first, since Kubernetes keeps each for only minutes. */
  beginList(): InTurn {
    const priority = -this.lists++;
    return (read) =>
      new Promise((resolve) => {
        const readAndRest = async (): Promise<void> => {
          const start = performance.now();
          const page = read();
          resolve(page);
          await Promise.allSettled([page]);
          await sleep(Math.min(LONGEST_REST_MS, performance.now() - start));
        };
        void this.turns.add(readAndRest, { priority });
      });
  }
}
