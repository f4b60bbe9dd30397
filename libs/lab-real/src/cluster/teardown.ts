/** Takes the function that ends something which has just been started. */
export type Defer = (end: () => unknown) => void;

/** Ends things in the reverse of the order in which they were started. */
export class Teardown {
  private readonly endings: (() => unknown)[] = [];

  readonly defer: Defer = (end) => void this.endings.push(end);

  /** One that fails does not keep the others running. */
  readonly close = async (): Promise<void> => {
    const end = this.endings.pop();
    if (!end) return;
    try {
      await end();
    } finally {
      await this.close();
    }
  };
}
