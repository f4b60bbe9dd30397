import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import { entry } from '../../support/json';
import type { Balancer, DeployedListener, LoadBalancers } from './load-balancers';
import { rulesOf } from './rules';
import type { TargetGroup } from './target-group';

const BUCKET_SIZE = 40;
const REFILL_PER_MS = 10 / 1000;

/** One namespace's part of the load balancers. */
export interface Tenant {
  readonly aws: LoadBalancers;
  /** Deploys what it wants of a load balancer, if that is anything new. */
  begin(balancer: string): Promise<void> | undefined;
}

/** An AWS account: one token bucket, and load balancers that an IngressGroup spreads over namespaces. */
export class Account {
  /** When each call came, the throttled ones too. */
  readonly calls: number[] = [];
  throttled = 0;
  private readonly tenants = new Map<string, Set<Tenant>>();
  private readonly askedAgain = new Map<string, boolean>();
  private tokens = BUCKET_SIZE;

  /** Whether a call is let in. */
  admit(now: number, isThrottling: boolean): boolean {
    const earned = (now - (this.calls.at(-1) ?? now)) * REFILL_PER_MS;
    this.tokens = Math.min(BUCKET_SIZE, this.tokens + earned);
    this.calls.push(now);
    const admitted = !isThrottling && this.tokens >= 1;
    if (admitted) this.tokens--;
    else this.throttled++;
    return admitted;
  }

  /** One reconcile of a load balancer at a time, which carries what all its tenants want by then. */
  reconcile(balancer: string, tenant: Tenant): void {
    entry(this.tenants, balancer, () => new Set()).add(tenant);
    const isUnderWay = this.askedAgain.has(balancer);
    this.askedAgain.set(balancer, true);
    if (!isUnderWay) void this.deploy(balancer);
  }

  balancers(): Balancer[] {
    const all = this.parts().flatMap(({ balancers }) => [...balancers.values()]);
    return [...new Map(all.map((each) => [each.arn, each])).values()];
  }

  groups(): TargetGroup[] {
    return this.parts().flatMap(({ groups }) => [...groups.values()]);
  }

  group(arn: string): TargetGroup | undefined {
    return this.partWith(arn)?.groups.get(arn);
  }

  /** The load balancer that has a rule for the group, if any has. */
  balancerUsing(group: TargetGroup): string | undefined {
    return this.partWith(group.id)?.balancerUsing(group);
  }

  listeners(): DeployedListener[] {
    return [...new Map(this.listenerParts().map((each) => [each.arn, each])).values()];
  }

  rules(listener: string): aws.Rule[] {
    const parts = this.listenerParts().filter(({ arn }) => arn === listener);
    return rulesOf(
      listener,
      parts.map((part) => part.listener.routes),
    );
  }

  private async deploy(balancer: string): Promise<void> {
    while (this.askedAgain.get(balancer)) {
      this.askedAgain.set(balancer, false);
      const deploys = [...(this.tenants.get(balancer) ?? [])].flatMap(
        (each) => each.begin(balancer) ?? [],
      );
      if (deploys.length > 0) await Promise.all(deploys);
    }
    this.askedAgain.delete(balancer);
  }

  private parts(): LoadBalancers[] {
    return [
      ...new Set([...this.tenants.values()].flatMap((all) => [...all].map(({ aws }) => aws))),
    ];
  }

  private partWith(group: string): LoadBalancers | undefined {
    return this.parts().find(({ groups }) => groups.has(group));
  }

  private listenerParts(): DeployedListener[] {
    return this.parts().flatMap(({ listeners }) => [...listeners.values()]);
  }
}
