import type { Token } from '@sluice/client';
import {
  appendUnconditionally,
  LogUnavailable,
  type EventLog,
  type Origin,
  type PostgresRecordCheck,
} from '@sluice/event-store';
import { RecordNotSetUp, type RecordConfigMap } from '@sluice/kubernetes';
import { coalesced, within } from '@sluice/util';
import { setTimeout as sleep } from 'node:timers/promises';
import { TOKEN_STREAMS, type TokenStore } from '../tokens/token-store';
import { Contended, Unreachable } from '../errors';
import { compareWithRecord, unreachable, type Comparison } from './compare';
import { acknowledged, nextRecord, type InstallationRecord } from './record';

export interface RecordKeeperOptions {
  readonly configMap: RecordConfigMap;
  readonly check: PostgresRecordCheck;
  readonly log: EventLog;
  readonly tokens: TokenStore;
  readonly pace?: typeof PACE;
}

const PACE = {
  /** For all replicas together. A revocation does not wait for this. */
  moveEveryMs: 10_000,
  /** For one process, whatever it writes. */
  writeEveryMs: 1000,
};
const LOOK_EVERY_MS = 5000;
/** With nothing new in the log, the record is read only in case it has been deleted. */
const READ_EVERY_MS = 300_000;
/** How long a request waits for the cluster. */
const PATIENCE_MS = 4000;
const ATTEMPTS = 5;

const RESTORING: Origin = {
  actor: 'sluice',
  source: 'record',
  reason: 'the record on the cluster has it as revoked, and the log had lost that',
};

/** Keeps the record up with the log, and gives a restored log its revocations back. Any replica may. */
export class RecordKeeper {
  /** Resolves once the record has what the log had before the call, as far as its pace allows. */
  readonly update = coalesced(() => this.updateNow());
  private readonly restore = coalesced(() => this.restoreNow());
  private readonly pace: typeof PACE;
  private listed: { stamp: string; tokens: readonly Token[] } | undefined;
  private wroteAt = -Infinity;

  constructor(private readonly options: RecordKeeperOptions) {
    this.pace = options.pace ?? PACE;
  }

  /** `onTrouble` hears of each cause once, for as long as it lasts. */
  async run(signal: AbortSignal, onTrouble: (cause: string) => void): Promise<void> {
    const { check } = this.options;
    let settled = { at: -Infinity, stamp: '' };
    let reported: string | undefined;
    while (!signal.aborted) {
      let trouble = reported;
      try {
        const stamp = `${(await check.state()).incarnation} ${(await check.end()).head}`;
        if (stamp !== settled.stamp || performance.now() - settled.at > READ_EVERY_MS) {
          const { record, end, fault } = await this.update();
          trouble = fault;
          if (fault || !record || record.end.head === end.head)
            settled = { at: performance.now(), stamp };
        }
      } catch (error) {
        if (!(error instanceof LogUnavailable)) trouble = (error as Error).message;
      }
      if (trouble && trouble !== reported && !signal.aborted) onTrouble(trouble);
      reported = trouble;
      await sleep(LOOK_EVERY_MS, undefined, { ref: false });
    }
  }

  /**
   * A token that was issued up to this position is good only after `restoreRevocations`. It is 0,
   * and the cluster is not needed, unless the database has just restarted or been restored.
   */
  async uncheckedThrough(): Promise<number> {
    return (await this.options.check.state()).uncheckedThrough;
  }

  /** Rejects with `Unreachable` if the record cannot be read. */
  async restoreRevocations(): Promise<void> {
    await within(PATIENCE_MS, this.restore(), noAnswer).catch((error: unknown) => {
      if (error instanceof RecordNotSetUp) return;
      if (!(error instanceof Unreachable)) throw error;
      throw new Unreachable(
        `the database has restarted or been restored, so this token must first be checked against the record on the cluster: ${error.message}`,
      );
    });
  }

  /** Whether these revocations would now outlast a restore. If not, `run` goes on trying. */
  async keeps(tokens: readonly Token[]): Promise<boolean> {
    const found = await within(PATIENCE_MS, this.update()).catch(() => undefined);
    return (
      found !== undefined &&
      tokens.every(({ id, expiresAt }) => expiresAt <= found.end.now || found.record?.revoked[id])
    );
  }

  /** Rejects with `RecordNotSetUp` only for a log that has never had a record to lose. */
  async compare(): Promise<Comparison> {
    const { configMap, check } = this.options;
    return compareWithRecord(configMap, check).catch(async (error: unknown) => {
      const isLost = error instanceof RecordNotSetUp && (await check.state()).hasRecord;
      throw isLost ? new Unreachable(error.message) : error;
    });
  }

  /**
   * Lets the record follow this log again. Resolves to the head that is given up, if there is one.
   * The event alone moves nothing, since whoever can cut the log can also forge an event.
   */
  async acknowledge(origin: Origin): Promise<string | undefined> {
    const { log, check, configMap } = this.options;
    let logged: string | undefined;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const { seen, record, fault } = await this.restore();
      if (!record || !fault) return logged;
      const { head, at } = record.end;
      const data = { record: configMap.description, lostHead: head, lostAt: at };
      if (logged !== head)
        await appendUnconditionally(
          log,
          '@record',
          { type: 'RestoreAcknowledged', schemaVersion: 1, data },
          origin,
        );
      logged = head;
      if (await this.write(acknowledged(record, await check.end(), origin.actor), seen))
        return head;
    }
    throw new Contended(configMap.description);
  }

  private async restoreNow(): Promise<Comparison> {
    const { check, tokens } = this.options;
    const state = await check.state();
    const found = await this.compare().catch(async (error: unknown) => {
      // An installation with no cluster, or no right to a record, must not lose its tokens.
      if (error instanceof RecordNotSetUp) await check.markChecked(state, false);
      throw error;
    });
    for (const { id, revoked } of await this.tokens())
      if (!revoked && found.record?.revoked[id]) await tokens.revoke(id, RESTORING);
    await check.markChecked(state, found.record !== undefined);
    return found;
  }

  private async updateNow(): Promise<Comparison> {
    const { check, configMap } = this.options;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      await sleep(Math.max(0, this.wroteAt + this.pace.writeEveryMs - performance.now()));
      const found = await this.restore();
      const record = nextRecord(
        found.record,
        found.end,
        await this.tokens(),
        this.pace.moveEveryMs,
      );
      if (!record) return found;
      if (!(await this.write(record, found.seen))) continue;
      // Only to note that there now is a record, so it may not end a doubt that has arisen since.
      const state = await check.state();
      if (state.uncheckedThrough === 0) await check.markChecked(state, true);
      return { ...found, record };
    }
    throw new Contended(configMap.description);
  }

  private write(record: InstallationRecord, seen: Comparison['seen']): Promise<boolean> {
    this.wroteAt = performance.now();
    return this.options.configMap.write(JSON.stringify(record), seen).catch(unreachable);
  }

  private async tokens(): Promise<readonly Token[]> {
    const stamp = await this.options.check.stampOf(TOKEN_STREAMS);
    if (this.listed?.stamp === stamp) return this.listed.tokens;
    const tokens = await this.options.tokens.all();
    this.listed = { stamp, tokens };
    return tokens;
  }
}

const noAnswer = (): Error => new Unreachable(`it gave no answer within ${PATIENCE_MS} ms`);
