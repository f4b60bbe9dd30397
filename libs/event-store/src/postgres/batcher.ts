import assert from 'node:assert/strict';

const LARGEST = 100;

export interface Batching<Item, Result> {
  /** How many batches may be under way. */
  readonly width: number;
  /** One that has waited for longer is not run. */
  readonly patienceMs: number;
  tooLate(): Error;
  /** Resolves to one result or error for each item, in order. If it rejects, they all do. */
  run(items: readonly Item[]): Promise<readonly (Result | Error)[]>;
}

interface Waiting<Item, Result> {
  readonly item: Item;
  readonly since: number;
  resolve(result: Promise<Result>): void;
}

/**
 * Makes calls that would have queued share a round trip. A call goes at once if there is room, and
 * never joins a batch that has begun, so its answer is no older than it is.
 */
export class Batcher<Item, Result> {
  private readonly waiting: Waiting<Item, Result>[] = [];
  private underWay = 0;

  constructor(private readonly batching: Batching<Item, Result>) {}

  call(item: Item): Promise<Result> {
    return new Promise((resolve) => {
      this.waiting.push({ item, since: performance.now(), resolve });
      if (this.underWay < this.batching.width) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.underWay++;
    for (let batch = this.nextBatch(); batch.length > 0; batch = this.nextBatch()) {
      const results = this.batching.run(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, index) => resolve(results.then((all) => unwrap(all[index]))));
      await results.catch(() => undefined);
    }
    this.underWay--;
  }

  private nextBatch(): readonly Waiting<Item, Result>[] {
    const { waiting, batching } = this;
    const earliest = performance.now() - batching.patienceMs;
    const late = waiting.findLastIndex(({ since }) => since < earliest) + 1;
    for (const { resolve } of waiting.splice(0, late)) resolve(Promise.reject(batching.tooLate()));
    return waiting.splice(0, LARGEST);
  }
}

function unwrap<Result>(result: Result | Error | undefined): Result {
  assert(result !== undefined, 'a batch gave too few results');
  if (result instanceof Error) throw result;
  return result;
}
