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
 * Makes calls share a round trip: those of one turn of the event loop, and those that would have
 * queued. A call never joins a batch that has begun, so its answer is no older than it is.
 */
export class Batcher<Item, Result> {
  private readonly waiting: Waiting<Item, Result>[] = [];
  private underWay = 0;
  private sending: NodeJS.Immediate | undefined;

  constructor(private readonly batching: Batching<Item, Result>) {}

  call(item: Item): Promise<Result> {
    return new Promise((resolve) => {
      this.waiting.push({ item, since: performance.now(), resolve });
      this.sendSoon();
    });
  }

  private sendSoon(): void {
    if (this.waiting.length > 0 && this.underWay < this.batching.width)
      this.sending ??= setImmediate(() => void this.send());
  }

  private async send(): Promise<void> {
    this.sending = undefined;
    const batch = this.nextBatch();
    if (batch.length === 0) return;
    this.underWay++;
    const results = this.batching.run(batch.map(({ item }) => item));
    batch.forEach(({ resolve }, index) => resolve(results.then((all) => unwrap(all[index]))));
    this.sendSoon();
    await results.catch(() => undefined);
    this.underWay--;
    this.sendSoon();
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
