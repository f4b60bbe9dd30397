import { lagged } from '../../support/clock';
import { sameJson } from '../../support/json';
import type { Kubelet } from '../kubelet';
import type { Lane, Pool } from '../router';
import type { Surroundings } from '../surroundings';
import type { GroupPlan } from './blueprint';

export type TargetState = 'initial' | 'healthy' | 'unhealthy' | 'draining';

export interface Target {
  readonly id: string;
  readonly port: number;
  readonly state: TargetState;
}

interface Registration extends Target {
  state: TargetState;
  drainedAt: number;
}

/** The one node, which passes its health check whatever its pods do. */
export const INSTANCE_ID = 'i-0000000000000lab0';

/** A target group in AWS: its targets as the API shows them, and as requests find them. */
export class TargetGroup implements Pool {
  readonly id: string;
  readonly lane: Lane;
  cut = false;
  private routable: readonly string[] = [];
  private announced: readonly string[] = [];
  private readonly registrations = new Map<string, Registration>();
  private readonly propagate: (targets: readonly string[]) => void;

  /** An instance target hands its requests on to `nodePort`. */
  constructor(
    readonly plan: GroupPlan,
    private readonly world: Surroundings,
    private readonly kubelet: Kubelet,
    private readonly nodePort: Pool | undefined,
    private readonly onHealthy: (address: string) => void,
  ) {
    this.id = plan.arn;
    this.lane = { service: plan.service };
    this.propagate = lagged(
      world.clock,
      () => world.settings.targetPropagation,
      (targets) => {
        this.routable = targets;
        world.changed(
          () => `ALB uses ${this.describe(targets)} for ${plan.service} (${plan.name})`,
        );
      },
    );
  }

  get targets(): readonly string[] {
    if (this.cut) return NONE;
    return this.nodePort && this.routable.length > 0 ? this.nodePort.targets : this.routable;
  }

  /** A deregistered target is listed, as draining, for the whole delay. */
  listed(): Target[] {
    const now = this.world.clock.now();
    for (const { id, drainedAt } of this.registrations.values()) {
      if (drainedAt <= now) this.registrations.delete(id);
    }
    return [...this.registrations.values()];
  }

  isHealthy(address: string): boolean {
    return this.registrations.get(address)?.state === 'healthy';
  }

  /** Deregisters first and registers second, without waiting for anything. */
  setTargets(wanted: ReadonlyMap<string, number>): void {
    for (const target of this.registrations.values()) {
      if (wanted.has(target.id) || target.state === 'draining') continue;
      target.state = 'draining';
      target.drainedAt = this.world.clock.now() + this.plan.deregistrationMs;
    }
    for (const [id, port] of wanted) {
      if (this.registrations.get(id)?.drainedAt === Infinity) continue;
      this.registrations.set(id, { id, port, state: 'initial', drainedAt: Infinity });
      this.check(id);
    }
    this.publish();
  }

  /** The next health check of a target, which is called for whenever its result may change. */
  check(id: string): void {
    const target = this.registrations.get(id);
    if (!target || target.state === 'draining') return;
    this.world.clock.after(this.world.settings.healthCheck, () => {
      if (target.state === 'draining') return;
      const passes = id === INSTANCE_ID || this.kubelet.at(id)?.state === 'answering';
      target.state = passes ? 'healthy' : 'unhealthy';
      this.publish();
      if (passes) this.onHealthy(id);
    });
  }

  private publish(): void {
    const having = (state: TargetState): string[] =>
      [...this.registrations.values()].filter((each) => each.state === state).map(({ id }) => id);
    const healthy = having('healthy');
    // With only unhealthy targets, an ALB fails open.
    const routable = healthy.length > 0 ? healthy : having('unhealthy');
    if (sameJson(routable, this.announced)) return;
    this.announced = routable;
    this.propagate(routable);
  }

  private describe(targets: readonly string[]): string {
    return `[${targets.map((id) => this.kubelet.at(id)?.version ?? id).join(' ')}]`;
  }
}

const NONE: readonly string[] = [];
