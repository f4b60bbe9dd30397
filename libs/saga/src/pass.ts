import {
  type GateFacts,
  type Observation,
  plan,
  type Planner,
  type Rollout,
  type RolloutEvent,
  type RolloutId,
  type Work,
} from '@sluice/domain';
import { VersionConflict } from '@sluice/event-store';
import { ClusterSnapshot, scopeOf, type World, type Writes } from './cluster-snapshot';
import { LagLearner } from './lag-learner';
import { SAGA } from './origins';
import { Denied, NamedOtherwise, onlyUnavailable, Outdated } from './ports';
import type { Recovery } from './recovery';
import type { Loaded, RolloutRepository } from './rollout-repository';

/** A pass gives way to other rollouts after this many looks at the world. */
export const MAX_ROUNDS = 8;
/** No world calls for this many decisions in a row. The planner is going round in circles. */
export const MAX_DECISIONS = 200;
/** A worker that has stalled for longer looks again. This only saves work: the fence is the epoch. */
const STALE_AFTER_MS = 10_000;

export type Outcome =
  /** Nothing is left to do until the world or the time changes. */
  | ({ readonly kind: 'planned' } & Planned)
  | ({ readonly kind: 'unreachable'; readonly reason: string } & Moment)
  /** It may not act until it knows that no other installation does. */
  | ({ readonly kind: 'claiming'; readonly until: number } & Moment)
  | { readonly kind: 'removed'; readonly version: number }
  /** There is more to do at once. */
  | { readonly kind: 'unfinished' };

interface Moment {
  readonly state: Rollout;
  readonly now: number;
}

export interface Planned extends Moment {
  readonly seen: Observation;
  readonly work: Work;
  readonly refusal?: string | undefined;
}

/** Makes a reading of the cluster wait, while there are many others. */
export type InTurn = <Result>(read: () => Promise<Result>) => Promise<Result>;

export interface PassOptions extends World {
  readonly repository: RolloutRepository;
  readonly recovery: Recovery;
  readonly planner?: Planner;
  readonly inTurn?: InTurn | undefined;
}

type Found = Loaded & { readonly state: Rollout };

/** Load, observe, plan; record what was decided, then write it; and again, until it has to wait. */
export class Pass {
  private decisions = 0;

  constructor(
    private readonly options: PassOptions,
    private readonly id: RolloutId,
    private readonly learner: LagLearner = new LagLearner(undefined),
  ) {}

  async run(): Promise<Outcome> {
    for (let round = 1; round <= MAX_ROUNDS; round++) {
      const { state, ...loaded } = await this.options.repository.load(this.id);
      if (!state) return { kind: 'removed', version: loaded.version };
      try {
        const outcome = await this.round({ ...loaded, state }, round === MAX_ROUNDS);
        if (outcome) return outcome;
      } catch (error) {
        if (error instanceof Outdated) continue;
        if (error instanceof NamedOtherwise && !isLive(state))
          return { kind: 'removed', version: loaded.version };
        return {
          kind: 'unreachable',
          reason: onlyUnavailable(error).message,
          state,
          now: loaded.now,
        };
      }
    }
    return { kind: 'unfinished' };
  }

  /** Undefined means that what it has read is out of date. */
  private async round(loaded: Found, isLast: boolean): Promise<Outcome | undefined> {
    const { options, id } = this;
    const { state, version, now } = loaded;
    const snapshot = isLive(state) ? await this.observe(state) : undefined;
    const checkpoint = snapshot?.checkpoint ?? (await options.cluster.checkpoint(id));
    const standing = await options.recovery.reconcile(id, loaded, checkpoint);
    if (standing.kind === 'changed') return undefined;
    if (standing.kind === 'claiming') return { ...standing, state, now };
    if (snapshot) return this.planAgainst(snapshot, loaded, isLast);
    await options.recovery.save(loaded, checkpoint);
    return { kind: 'removed', version };
  }

  /** An abort is sure to act, so it reads everything in one go, and ahead of other passes. */
  private observe(state: Rollout): Promise<ClusterSnapshot> {
    const { options } = this;
    const scope = scopeOf(state);
    if (scope.isEmergency) return ClusterSnapshot.take(options, scope);
    const take = (): Promise<ClusterSnapshot> =>
      ClusterSnapshot.take(options, { ...scope, isProvisional: true });
    return options.inTurn?.(take) ?? take();
  }

  private async planAgainst(
    snapshot: ClusterSnapshot,
    first: Found,
    isLast: boolean,
  ): Promise<Outcome | undefined> {
    const { repository, recovery, planner = plan } = this.options;
    // The time from before the snapshot: whatever has run out by then had run out in what was seen.
    const { now } = first;
    let gates: { question: string; facts: GateFacts } | undefined;
    let loaded: Loaded = first;
    let writes: Writes | undefined;
    for (;;) {
      const { state } = loaded;
      if (!isLive(state) || !snapshot.covers(state) || loaded.now - now > STALE_AFTER_MS)
        return undefined;
      const question = repository.gates.questionOf(state);
      if (question !== gates?.question)
        gates = { question, facts: await repository.gates.factsFor(state) };
      const { lags } = this.learner;
      const seen = { ...snapshot.observation(state), releaseGates: gates.facts, lags };
      const next = planner(state, seen, now);
      if ('record' in next || next.effects.length > 0) await snapshot.confirm();
      if ('record' in next) {
        const appended = await this.record(loaded, next.record);
        if (!appended) return undefined;
        [loaded, writes] = [appended, undefined];
        continue;
      }
      this.learner.notePlan(next.probes, now);
      if (!writes) {
        const willWrite = next.effects.length > 0;
        if (willWrite && !(await this.isCurrent(loaded, now))) return undefined;
        const refusal = seen.disowned
          ? undefined
          : await recovery
              .save({ ...loaded, state }, snapshot.checkpoint, {
                willWrite,
                namespaceFreeze: state.waiting && gates.facts.namespaceFreeze,
              })
              .catch(onlyUnavailable);
        // A policy against the stable revision must not also stop an abort, or its fix.
        const mayWrite = !refusal || refusal instanceof Denied;
        writes = await snapshot.write(mayWrite ? next.effects : []);
        writes = { ...writes, refusal: refusal?.message ?? writes.refusal };
        if (writes.changed && !isLast) return undefined;
      }
      if (await snapshot.read(state, next.probes)) {
        this.learner.noteReadings(next.probes, snapshot.awsReadings);
        // A reading may be all that a write was waiting for.
        if (next.effects.length === 0) writes = undefined;
        continue;
      }
      return { kind: 'planned', state, seen, work: next, now, refusal: writes.refusal };
    }
  }

  private async record(
    loaded: Loaded,
    events: readonly RolloutEvent[],
  ): Promise<Loaded | undefined> {
    if (++this.decisions > MAX_DECISIONS) {
      throw new Error(`the planner does not come to rest: it keeps deciding ${events[0]?.type}`);
    }
    try {
      return await this.options.repository.append(this.id, loaded, events, SAGA);
    } catch (error) {
      if (error instanceof VersionConflict) return undefined;
      throw error;
    }
  }

  /** The log is asked again after the snapshot, since pods bear no epoch and may show a later intent. */
  private async isCurrent(loaded: Loaded, observedAt: number): Promise<boolean> {
    const { version, now } = await this.options.repository.load(this.id);
    return version === loaded.version && now - observedAt <= STALE_AFTER_MS;
  }
}

function isLive(state: Rollout | undefined): state is Rollout {
  return state !== undefined && state.standing !== 'removed';
}
