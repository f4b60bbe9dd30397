import type { EventLog, Receipt } from '@sluice/event-store';
import { KeyReused } from '../errors';
import type { Executed } from './execute-command';

/** Ties a caller's key to one request, so that repeating it does nothing new. */
export class Idempotency {
  constructor(
    private readonly log: EventLog,
    private readonly scope: string,
    private readonly callersKey: string,
    private readonly fingerprint: string,
    private readonly key = `0/${callersKey}`,
  ) {}

  /** For a request that records several commands. It is hashed once, however many they are. */
  part(index: number): Idempotency {
    const { log, scope, callersKey, fingerprint } = this;
    return new Idempotency(log, scope, callersKey, fingerprint, `${index}/${callersKey}`);
  }

  /** What the request led to, if it has been made. Rejects if the key was used for another. */
  async recall<Result = Executed>(): Promise<Result | undefined> {
    const receipt = await this.log.receipt(this.scope, this.key);
    if (receipt && receipt.fingerprint !== this.fingerprint) throw new KeyReused();
    return receipt?.result as Result | undefined;
  }

  receiptFor(result: unknown): Receipt {
    return { scope: this.scope, key: this.key, fingerprint: this.fingerprint, result };
  }
}
