import type { EventLog, Receipt } from '@sluice/event-store';
import canonicalize from 'canonicalize';
import { createHash } from 'node:crypto';
import { KeyReused } from './errors';
import type { Executed } from './execute-command';

/** Ties a caller's key to one request, so that repeating it does nothing new. */
export class Idempotency {
  private readonly fingerprint: string;

  constructor(
    private readonly log: EventLog,
    private readonly scope: string,
    private readonly key: string,
    request: unknown,
  ) {
    this.fingerprint = createHash('sha256')
      .update(String(canonicalize(request)))
      .digest('hex');
  }

  /** What the request led to, if it has been made. Rejects if the key was used for another. */
  async recall(): Promise<Executed | undefined> {
    const receipt = await this.log.receipt(this.scope, this.key);
    if (receipt && receipt.fingerprint !== this.fingerprint) throw new KeyReused();
    return receipt?.result as Executed | undefined;
  }

  receiptFor(result: Executed): Receipt {
    return { scope: this.scope, key: this.key, fingerprint: this.fingerprint, result };
  }
}
