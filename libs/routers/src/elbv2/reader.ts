import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Reading } from '@sluice/domain';
import type { SharedCache } from '@sluice/event-store';
import { end, exhaust, followOn, holdPlace, takeTurn, type Asker } from './budget';
import { Elbv2Error, type Elbv2Client } from './client';
import type { LineWatcher, Waiter } from './line-watcher';
import { SharedBudget } from './shared-budget';
import { SharedQuestion, type Dated, type Freshness } from './shared-question';

/** An abort that comes meanwhile waits for this pass to end. */
const PATIENCE_MS = 500;
/** About the time from a wake-up to the pass's first call. */
const PASS_MS = 250;

export interface Elbv2Access {
  readonly client: Elbv2Client;
  /** Absent: the default cluster. What its role has read is for its own rollouts alone. */
  readonly cluster?: string | undefined;
  /** Names the account and region, whose clusters share one budget. Absent: the default cluster's. */
  readonly budget?: string | undefined;
  /** Where workers keep their budgets, and share what they have read. */
  readonly cache: SharedCache;
  sleep(ms: number): Promise<void>;
}

class NotYet extends Error {
  constructor(
    readonly retryInMs: number,
    readonly waiter: Waiter,
  ) {
    super('it is waiting for its turn to ask AWS');
  }
}

/** The calls to ELBv2 for one look at one rollout. The first waits its turn, and the rest follow it. */
export class Elbv2Reader {
  private first: Promise<number> | undefined;

  constructor(
    private readonly access: Elbv2Access,
    private readonly asker: Asker,
    private readonly budget: SharedBudget = new SharedBudget(access.cache, access.budget),
    private readonly line?: Pick<LineWatcher, 'watch'>,
  ) {}

  /** Rule 3: any failure is an unknown. */
  async reading<Value>(read: () => Promise<Reading<Value>>): Promise<Reading<Value>> {
    try {
      return await read();
    } catch (error) {
      if (error instanceof NotYet)
        return { known: false, reason: error.message, retryInMs: this.waitFor(error) };
      if (!(error instanceof Elbv2Error)) throw error;
      if (!error.isThrottle) return { known: false, reason: error.message };
      await this.budget.change(exhaust);
      return { known: false, reason: 'AWS is throttling, so nothing can be confirmed' };
    }
  }

  async health(TargetGroupArn: string): Promise<readonly aws.TargetHealthDescription[]> {
    const { value } = await this.call((client) => client.describeTargetHealth({ TargetGroupArn }));
    return value.TargetHealthDescriptions ?? [];
  }

  async pages<Page extends { NextMarker?: string | undefined }, Item>(
    ask: (client: Elbv2Client, marker: string | undefined) => Promise<Page>,
    itemsOf: (page: Page) => readonly Item[],
  ): Promise<Dated<readonly Item[]>> {
    const first = await this.call((client) => ask(client, undefined));
    const value = [...itemsOf(first.value)];
    for (let marker = first.value.NextMarker; marker;) {
      const { value: page } = await this.call((client) => ask(client, marker));
      value.push(...itemsOf(page));
      marker = page.NextMarker;
    }
    return { at: first.at, value };
  }

  /** Any worker's answer that is fresh enough, or else one of its own, which it leaves for others. */
  async shared<Value>(
    name: string,
    freshness: Freshness,
    read: () => Promise<Dated<Value>>,
    isWorthKeeping: (value: Value) => boolean = () => true,
  ): Promise<Dated<Value>> {
    const { cache, cluster } = this.access;
    const key = cluster === undefined ? name : `${cluster}:${name}`;
    const isPaced = freshness.isPaced && !this.first && !this.asker.isEmergency;
    const question = new SharedQuestion<Value>(cache, key, { ...freshness, isPaced });
    const note = await question.look();
    const fresh = question.freshAnswerIn(note);
    if (fresh) return fresh;
    const pacedMs = await question.pacedForMs(note, this.budget);
    if (pacedMs > 0) throw new NotYet(pacedMs, this.waiterOn(question));
    const answer = await read().catch((error: unknown) => {
      throw error instanceof NotYet ? new NotYet(error.retryInMs, this.waiterOn(question)) : error;
    });
    if (isWorthKeeping(answer.value)) await question.leave(note, answer);
    return answer;
  }

  private waiterOn(question: SharedQuestion<unknown>): Waiter {
    return {
      isAnswered: async () => !!question.freshAnswerIn(await question.look()),
      nextWaitMs: async () =>
        (await question.pacedForMs(await question.look(), this.budget)) || this.holdPlace(),
    };
  }

  /** Returns the milliseconds after which the rollout should come by itself. */
  private waitFor({ retryInMs, waiter }: NotYet): number {
    const { stream, isEmergency } = this.asker;
    return this.line && !isEmergency ? this.line.watch(stream, retryInMs, waiter) : retryInMs;
  }

  /** Resolves to the milliseconds until its pass should begin. */
  private async holdPlace(): Promise<number> {
    const { turn, now } = await this.budget.change((budget, at) =>
      holdPlace(budget, this.asker, at),
    );
    const leftMs = 'backAt' in turn ? turn.backAt - now : 0;
    return Math.max(0, leftMs - PASS_MS);
  }

  private async call<Reply>(ask: (client: Elbv2Client) => Promise<Reply>): Promise<Dated<Reply>> {
    const at = await (this.first
      ? this.first.then(() => this.follow())
      : (this.first = this.lead()));
    try {
      return { at, value: await ask(this.access.client) };
    } finally {
      await this.budget.change((budget, now) => end(budget, at, now));
    }
  }

  /**
   * Resolves to the log's time if it is this rollout's turn. A worker waits only for a turn that is about to
   * come and that others want too: another pass would read the cluster again, and lose it.
   */
  private async lead(): Promise<number> {
    for (let patienceMs = this.asker.isEmergency ? 0 : PATIENCE_MS; ;) {
      const { turn, now } = await this.budget.change((budget, at) =>
        takeTurn(budget, this.asker, at),
      );
      if ('callAt' in turn) return turn.callAt;
      const waitMs = turn.backAt - now;
      patienceMs -= waitMs;
      const isAlone = turn.budget.line.length === 1;
      if (patienceMs < 0 || isAlone)
        throw new NotYet(waitMs, { nextWaitMs: () => this.holdPlace() });
      await this.access.sleep(waitMs);
    }
  }

  private async follow(): Promise<number> {
    for (;;) {
      const { turn, now } = await this.budget.change((budget, at) =>
        followOn(budget, this.asker, at),
      );
      if ('callAt' in turn) return turn.callAt;
      await this.access.sleep(turn.backAt - now);
    }
  }
}
