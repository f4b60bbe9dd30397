import type { RolloutEvent } from '../events/events';
import type { Split } from '../events/values';
import { plan, type Work } from '../planner/plan';
import type { Command, Outcome } from '../rollout/commands';
import { decide } from '../rollout/decide';
import { evolve } from '../rollout/evolve';
import { pairOf } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { sizeOf, wiringOf, type Rollout } from '../rollout/state';
import { layoutOf } from '../spec/layout';
import { describeEvent } from '../status/describe-event';
import { reportOf, waitSince } from '../status/report';
import type { RolloutStatus } from '../status/status';
import { statusOf } from '../status/status-of';
import { overlayFingerprint } from '../steps/pods/overlay';
import type { Effect } from '../world/effects';
import type {
  Observation,
  PodFact,
  Reading,
  ReplicaSetFact,
  RulesReading,
  SelectorFact,
} from '../world/observation';

const ID = { namespace: 'shop', name: 'shop' };

/** None ever lands here, so each stays under way. */
const isEviction = ({ kind }: Effect): boolean => kind === 'evictPod';

/**
 * For tests of the domain alone: a world that obeys at once, whose pods are born ready, and whose
 * one route shows a write only when a test lets it. The lab has the worlds that fight back.
 */
export class PlannerHarness {
  now = 0;
  /** What the load balancer does with a write. */
  rules: 'follow' | 'lag' | 'throttle' | 'queue' = 'follow';
  /** The cluster takes no write, as if each worker died before it could make one. */
  isDeaf = false;
  /** The name of a revision whose pods have failed. */
  broken: string | undefined;
  /** Every event since it was last emptied, in words. */
  transcript: string[] = [];
  private current: Rollout | undefined;
  private readonly replicaSets: Record<string, ReplicaSetFact> = {};
  private readonly selectors: Record<string, SelectorFact> = {};
  private readonly pairs: Record<string, readonly string[]> = {};
  private route: { split?: Split; epoch: number } = { epoch: 0 };
  private shown: Split | undefined;

  get state(): Rollout {
    if (!this.current) throw new Error('nothing has been applied');
    return this.current;
  }

  get status(): RolloutStatus {
    const work = this.work();
    const wait = work.waits[0] && waitSince(work.waits[0], undefined, this.now);
    return statusOf(this.state, reportOf(this.state, this.observe(), work, wait), this.now);
  }

  /** Pods by the name of their revision, for those that have any. */
  get pods(): Record<string, number> {
    const sizes = Object.keys(this.state.revisions).map(
      (hash) => [nameOf(this.state, hash), sizeOf(this.state, hash)] as const,
    );
    return Object.fromEntries(sizes.filter(([, size]) => size > 0));
  }

  command(command: Command): Outcome {
    const { outcome, events } = decide(this.current, command, { id: ID, now: this.now });
    this.record(events);
    return outcome;
  }

  /** Lets the saga work, second by second. */
  run(seconds: number): this {
    this.work();
    for (let second = 0; second < seconds; second++) {
      this.now += 1000;
      this.work();
    }
    return this;
  }

  private work(): Work {
    for (let turn = 0; turn < 100; turn++) {
      const next = plan(this.state, this.observe(), this.now);
      if ('record' in next) this.record(next.record);
      else if (next.effects.every(isEviction) || this.isDeaf) return next;
      else next.effects.forEach((effect) => isEviction(effect) || this.obey(effect));
    }
    throw new Error('the planner does not come to rest');
  }

  /** Appends events that no command and no plan of this build would. */
  record(events: readonly RolloutEvent[]): void {
    for (const event of events) {
      const { summary } = describeEvent(event, this.current);
      this.transcript.push(`${String(this.now / 1000).padStart(3)} s  ${summary}`);
      this.current = evolve(this.current, event, this.now);
    }
  }

  private obey(effect: Effect): void {
    if (effect.kind === 'createReplicaSet') {
      const { revision } = effect;
      this.replicaSets[revision.hash] = {
        revision,
        replicas: 0,
        rolloutReplicas: 0,
        epoch: 0,
        current: true,
        overlay: '',
      };
    } else if (effect.kind === 'writeReplicaSet') {
      const { overlay = { pairs: [], minReadySeconds: 0 } } = effect;
      this.replicaSets[effect.revision.hash] = {
        ...effect,
        current: true,
        overlay: overlayFingerprint(overlay),
      };
      this.pairs[effect.revision.hash] = overlay.pairs;
    } else if (effect.kind === 'writeService') {
      const { backend, selects, epoch } = effect;
      const pair = selects !== 'all' && selects.length === 2 ? pairOf(selects, epoch) : undefined;
      this.selectors[backend] = { selects, epoch, pair, labels: {} };
    } else if (effect.kind === 'writeRoute') this.route = effect;
    else if (effect.kind === 'deleteReplicaSet')
      Reflect.deleteProperty(this.replicaSets, effect.revision);
    else if (effect.kind !== 'overlayPod') throw new Error(`the harness cannot ${effect.kind}`);
  }

  private observe(): Observation {
    const wiring = wiringOf(this.state);
    const { split, epoch } = this.route;
    if (this.rules === 'follow') this.shown = split;
    const matches = split !== undefined && split === this.state.intent.traffic?.split;
    const route = {
      name: 'Ingress shop',
      epoch,
      seen: split,
      matches,
      readBack: true,
      stickyMs: 0,
    };
    const unpinned = layoutOf(wiring).members.map(
      ({ backend }) => [backend, { selects: 'all', epoch: 0, labels: {} }] as const,
    );
    return {
      replicaSets: this.replicaSets,
      pods: Object.values(this.replicaSets).flatMap((replicaSet) => this.podsOf(replicaSet)),
      selectors: { ...Object.fromEntries(unpinned), ...this.selectors },
      routes: wiring.kind === 'routed' ? [route] : [],
      rules: { ...this.readRules(), since: this.now },
      unnamed: {},
      services: {},
      otherPods: [],
      reached: [],
      balanced: [],
      gates: {},
      targets: {},
      problems: [],
      jobs: [],
      definitions: {},
    };
  }

  private readRules(): Reading<RulesReading> {
    const { shown, route } = this;
    if (this.rules === 'throttle') return { known: false, reason: 'AWS is throttling' };
    if (this.rules === 'queue') return { known: false, reason: 'it waits its turn', retryInMs: 1 };
    if (!shown || shown === route.split) {
      const rules = shown ? [{ arn: 'rule', listener: 443, weights: shown.weights }] : [];
      return { known: true, value: { applied: true, evidence: [{ kind: 'elbv2-rules', rules }] } };
    }
    return { known: true, value: { applied: false, where: 'listener 443', shows: shown.weights } };
  }

  private podsOf({ revision: { hash }, replicas }: ReplicaSetFact): PodFact[] {
    const serves = nameOf(this.state, hash) !== this.broken;
    return Array.from({ length: replicas }, (_, index) => ({
      name: `${hash}-${index}`,
      revision: hash,
      pairs: this.pairs[hash] ?? [],
      role: '',
      createdAt: 0,
      readySince: serves ? 0 : undefined,
      containersReady: serves,
      terminating: false,
      ips: [],
      pendingGates: [],
      passedGates: [],
      labels: {},
      sleepMs: Infinity,
      deletionCost: 0,
      hasServingLabel: false,
    }));
  }
}
