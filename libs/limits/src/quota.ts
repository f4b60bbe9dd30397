import { Overloaded, OverQuota } from './errors';

/** Gives back what was taken. A second call does nothing. */
export type Release = () => void;

export interface QuotaLimits {
  readonly perCaller: number;
  readonly total: number;
}

/** Counts what callers hold at once, such as open streams or bytes. */
export class Quota {
  private readonly held = new Map<string, number>();
  private total = 0;

  constructor(
    private readonly limits: QuotaLimits,
    /** Puts an amount in words, such as `100 streams open`. */
    private readonly describe: (amount: number) => string,
  ) {}

  /**
   * Throws `OverQuota` or `Overloaded` once a limit has been reached. The last amount may pass the
   * limit, or one that is larger than the limit could never be taken at all.
   */
  take(caller: string, amount = 1): Release {
    const { perCaller, total } = this.limits;
    if ((this.held.get(caller) ?? 0) >= perCaller)
      throw new OverQuota(`a caller may have ${this.describe(perCaller)}`);
    if (this.total >= total)
      throw new Overloaded(`callers like you have ${this.describe(total)}, which is their limit`);
    this.add(caller, amount);
    let left = amount;
    return () => {
      this.add(caller, -left);
      left = 0;
    };
  }

  private add(caller: string, amount: number): void {
    const held = (this.held.get(caller) ?? 0) + amount;
    this.total += amount;
    if (held > 0) this.held.set(caller, held);
    else this.held.delete(caller);
  }
}
