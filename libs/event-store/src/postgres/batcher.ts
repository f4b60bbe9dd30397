const LARGEST = 100;

interface Waiting<Item, Result> {
  readonly item: Item;
  resolve(result: Result | Promise<Result>): void;
}

/**
 * Makes calls that would have queued share a round trip. A call goes at once if there is room, and
 * never joins a batch that has begun, so its answer is no older than it is.
 */
export class Batcher<Item, Result> {
  private readonly waiting: Waiting<Item, Result>[] = [];
  private underWay = 0;

  /** `run` resolves to one result or error for each item, in order. If it rejects, they all do. */
  constructor(
    private readonly width: number,
    private readonly run: (
      items: readonly Item[],
    ) => Promise<readonly (Result | Error | undefined)[]>,
  ) {}

  call(item: Item): Promise<Result> {
    return new Promise((resolve) => {
      this.waiting.push({ item, resolve });
      if (this.underWay < this.width) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.underWay++;
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, LARGEST);
      const results = this.run(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, index) => resolve(results.then((all) => unwrap(all[index]))));
      await results.catch(() => undefined);
    }
    this.underWay--;
  }
}

function unwrap<Result>(result: Result | Error | undefined): Result {
  if (result === undefined) throw new Error('a batch gave too few results');
  if (result instanceof Error) throw result;
  return result;
}
