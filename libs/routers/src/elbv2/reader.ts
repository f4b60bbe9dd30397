import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Reading } from '@sluice/domain';
import { Elbv2Error, type Elbv2Client } from './client';

// Half of the account's bucket. The rest is for the controller whose changes are being awaited.
const BURST = 20;
const CALLS_PER_SECOND = 5;
const PageSize = 400;
const MAX_ARNS = 20;
const MAX_REMEMBERED = 10_000;

/** Whole answers from ELBv2, within a budget. */
export class Elbv2Reader {
  private tokens = BURST;
  private refilledAt: number;
  private readonly balancers = new Map<string, string>();

  constructor(
    private readonly client: Elbv2Client,
    private readonly now: () => number,
  ) {
    this.refilledAt = now();
  }

  /** Rule 3: any failure is an unknown. A reading that has begun may overdraw, so that it ends. */
  async reading<Value>(read: () => Promise<Reading<Value>>): Promise<Reading<Value>> {
    const now = this.now();
    const earned = (Math.max(0, now - this.refilledAt) * CALLS_PER_SECOND) / 1000;
    [this.tokens, this.refilledAt] = [Math.min(BURST, this.tokens + earned), now];
    if (this.tokens < 1) return { known: false, reason: 'it is waiting for its turn to ask AWS' };
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof Elbv2Error)) throw error;
      if (!error.code.startsWith('Throttling')) {
        this.balancers.clear();
        return { known: false, reason: error.message };
      }
      this.tokens = Math.min(this.tokens, 1);
      return { known: false, reason: 'AWS is throttling, so nothing can be confirmed' };
    }
  }

  /** The load balancers that use these target groups. */
  async balancersOf(groups: readonly string[]): Promise<ReadonlySet<string>> {
    if (this.balancers.size > MAX_REMEMBERED) this.balancers.clear();
    const found = new Map(groups.map((arn) => [arn, this.balancers.get(arn)]));
    const unknown = groups.filter((arn) => !found.get(arn));
    for (let start = 0; start < unknown.length; start += MAX_ARNS) {
      const TargetGroupArns = unknown.slice(start, start + MAX_ARNS);
      const pages = await this.pages((Marker) =>
        this.client.describeTargetGroups({ TargetGroupArns, Marker }),
      );
      for (const { TargetGroupArn = '', LoadBalancerArns } of pages.flatMap(
        (page) => page.TargetGroups ?? [],
      )) {
        const [balancer] = LoadBalancerArns ?? [];
        found.set(TargetGroupArn, balancer);
        if (balancer) this.balancers.set(TargetGroupArn, balancer);
      }
    }
    return new Set([...found.values()].flatMap((balancer) => balancer ?? []));
  }

  /** For target groups that were not found where they used to be. */
  forget(groups: readonly string[]): void {
    for (const arn of groups) this.balancers.delete(arn);
  }

  async listeners(LoadBalancerArn: string): Promise<readonly aws.Listener[]> {
    const pages = await this.pages((Marker) =>
      this.client.describeListeners({ LoadBalancerArn, PageSize, Marker }),
    );
    return pages.flatMap((page) => page.Listeners ?? []);
  }

  async rules({ ListenerArn }: aws.Listener): Promise<readonly aws.Rule[]> {
    const pages = await this.pages((Marker) =>
      this.client.describeRules({ ListenerArn, PageSize, Marker }),
    );
    return pages.flatMap((page) => page.Rules ?? []);
  }

  async health(TargetGroupArn: string): Promise<readonly aws.TargetHealthDescription[]> {
    this.tokens--;
    return (
      (await this.client.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions ?? []
    );
  }

  private async pages<Page extends { NextMarker?: string | undefined }>(
    ask: (marker: string | undefined) => Promise<Page>,
  ): Promise<readonly Page[]> {
    const pages: Page[] = [];
    do {
      this.tokens--;
      pages.push(await ask(pages.at(-1)?.NextMarker));
    } while (pages.at(-1)?.NextMarker);
    return pages;
  }
}
