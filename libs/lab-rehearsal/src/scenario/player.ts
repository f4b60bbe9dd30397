import {
  demandOf,
  mergePatch,
  sameJson,
  type Cancel,
  type Clock,
  tagged,
  tagOf,
  type JsonObject,
  type Judge,
  type RolloutObject,
  type World,
} from '@sluice/lab-world';
import { firstMismatch, type CheckContext } from './checks';
import { createObjects, resyncRoutes, tagWorkload } from './cluster';
import type { Step, VERBS } from './format';
import type { Scenario } from './load';
import { ScriptedMetrics } from './metrics';
import type { Controller, DatabaseChange, RolloutStage, Status } from './stage';
import { versionWith } from './versions';
import { DEFAULT_WITHIN_MS, hold, waitFor, type Watched } from './waits';

export const POLL_MS = 100;
/** How long a controller may take to notice that it has to start pods. */
const REACTION_MS = 5000;

/** Plays a scenario's steps on a stage. A step that fails rejects, and says why. */
export class Player implements CheckContext, Watched {
  readonly world: World;
  readonly clock: Clock;
  readonly pollMs = POLL_MS;
  rollout: RolloutObject;
  status: Status | undefined;
  lastKnownStatus: Status | undefined;
  readonly selectorChanges = new Map<string, number>();
  restarted = new Set<string>();
  private readonly controller: Controller;
  private readonly metrics: ScriptedMetrics;
  private replicas = 1;
  private mostReplicas = 1;
  /** While the database is down: the edits that are still to be sent. */
  private owed: (() => Promise<void>)[] | undefined;
  private readonly applied: RolloutObject[] = [];

  constructor(
    private readonly scenario: Scenario,
    private readonly stage: RolloutStage,
    readonly judge: Judge,
  ) {
    const { world, controller } = stage;
    this.metrics = new ScriptedMetrics(scenario, controller);
    this.world = world;
    this.clock = world.clock;
    this.controller = controller;
    this.rollout = mergePatch(scenario.rollout, { metadata: { namespace: world.namespace } });
    world.mirror.on('Service', (now, before, name) => {
      if (sameJson(now?.spec.selector, before?.spec.selector)) return;
      this.selectorChanges.set(name, (this.selectorChanges.get(name) ?? 0) + 1);
    });
  }

  /** Resolves when the first image is Healthy and every route serves it. */
  async setUp(): Promise<void> {
    const { world, judge, scenario } = this;
    world.configure(scenario.world);
    const url = await this.stage.serveMetrics((path) => this.metrics.answer(path));
    const objects = this.metrics.redirect(url);
    await (this.stage.create?.(objects) ?? createObjects(world, objects));
    await this.apply();
    const { podStart, ruleLag, healthCheck } = world.settings;
    await waitFor(this, DEFAULT_WITHIN_MS + 5 * (podStart + ruleLag + healthCheck), () => {
      const unsettled = world.settled ? undefined : 'the routers have not settled';
      return firstMismatch({ phase: 'Healthy' }, this) ?? judge.whyNotServing() ?? unsettled;
    });
    await waitFor(this, DEFAULT_WITHIN_MS, () => this.stage.whyNotServing?.());
    if (judge.entrances.all().length === 0) {
      throw new Error('the manifests have no Ingress or other route to send requests to');
    }
    const first = scenario.script
      .map(({ step }) => typeof step === 'object' && step.database)
      .find((change) => change === 'backup' || change === 'restore');
    if (first === 'restore') await this.controller.setDatabase('backup');
    this.demand(this.replicas);
    this.selectorChanges.clear();
  }

  async play(step: Step): Promise<void> {
    if (typeof step !== 'string' && step.until) {
      const { within = DEFAULT_WITHIN_MS, ...checks } = step.until;
      return waitFor(this, within, () => firstMismatch(checks, this));
    }
    if (typeof step !== 'string' && step.hold) {
      const { for: forMs, ...checks } = step.hold;
      return hold(this, forMs, () => firstMismatch(checks, this));
    }
    this.selectorChanges.clear();
    if (typeof step === 'string') await this.runVerb(step);
    else if (step.world) this.world.configure(step.world);
    else if (step.metrics) this.metrics.change(step.metrics);
    else if (step.breakPods) this.judge.breakPods(step.breakPods);
    else if (step.database) await this.setDatabase(step.database);
    else if (step.scale !== undefined) await this.scale(step.scale);
    else await this.edit(step.patch ?? {}, step.deploy);
  }

  /** Edits that were made meanwhile are sent again, as a pipeline would. Verbs are refused for good. */
  private async setDatabase(change: DatabaseChange): Promise<void> {
    await this.controller.setDatabase(change);
    if (change === 'backup') return;
    const owed = this.owed ?? [];
    this.owed = change === 'down' ? owed : undefined;
    if (change === 'down' || (change === 'up' && owed.length === 0)) return;
    await waitFor(this, DEFAULT_WITHIN_MS, () =>
      this.status ? undefined : 'the controller does not answer',
    );
    for (const edit of owed) await this.send(edit);
  }

  private async send(edit: () => Promise<void>): Promise<void> {
    if (this.owed) this.owed.push(edit);
    else await edit();
  }

  private async runVerb(verb: (typeof VERBS)[number]): Promise<void> {
    const { world, controller } = this;
    if (verb === 'crash') return controller.crash();
    if (verb === 'resync') return resyncRoutes(world, this.scenario.objects, this.stage.sync);
    if (this.owed && verb === 'abort') await controller.directOffline({ type: verb });
    if (this.owed) return;
    if (verb === 'restart') {
      this.restarted = new Set(world.mirror.all('Pod').map(({ metadata }) => metadata.uid));
      return controller.direct({ type: 'restart', delayMs: 0 });
    }
    await controller.direct({ type: verb });
    // kubectl edits the Rollout, so that the next edit does not take these back.
    if (verb === 'undo' || verb === 'rollback')
      this.retag((await controller.status())?.revisions[0]?.images[0]);
    if (['pause', 'resume', 'promote', 'promoteFull', 'rollback'].includes(verb))
      this.patchRollout({ spec: { paused: null } });
  }

  private retag(image: string | undefined): void {
    const { template } = this.rollout.spec;
    if (image && template)
      this.patchRollout({ spec: { template: tagged(template, tagOf(image)) } });
  }

  private async edit(patch: JsonObject, tag: string | undefined): Promise<void> {
    this.patchRollout(patch);
    const { workloadRef } = this.rollout.spec;
    if (tag && !workloadRef) this.retag(`:${tag}`);
    if (!workloadRef || Object.keys(patch).length > 0) await this.apply();
    if (!tag || !workloadRef) return;
    await tagWorkload(this.world, workloadRef, tag);
    // The next step is about this image, so the controller has to have heard of it.
    await waitFor(this, DEFAULT_WITHIN_MS, () => {
      const newest = this.status?.revisions[0]?.images[0];
      return !newest || tagOf(newest) === tag ? undefined : `${tag} has not been noticed`;
    });
  }

  private patchRollout(patch: JsonObject): void {
    this.rollout = mergePatch(this.rollout, patch);
  }

  private async apply(): Promise<void> {
    this.applied.push(this.rollout);
    const { rollout } = this;
    await this.send(() => {
      this.expect(rollout.spec.replicas ?? this.replicas);
      return this.controller.apply(rollout);
    });
  }

  private async scale(replicas: number): Promise<void> {
    if (typeof this.rollout.spec.replicas === 'number') this.patchRollout({ spec: { replicas } });
    if (this.owed && replicas > this.replicas) {
      this.expect(replicas);
      await this.controller.directOffline({ type: 'scale', replicas });
    }
    await this.send(() => {
      this.expect(replicas);
      return this.controller.direct({ type: 'scale', replicas });
    });
  }

  /** Fewer replicas hold at once. More do when the new pods have had time to start. */
  private expect(replicas: number): void {
    const { podStart, targetLag, healthCheck } = this.world.settings;
    if (replicas === 0) this.judge.excuseAll();
    const rises = replicas > this.replicas;
    this.replicas = replicas;
    this.mostReplicas = Math.max(this.mostReplicas, replicas);
    this.demand(Math.min(replicas, this.judge.starvation.demand.replicas));
    if (!rises || !this.lastKnownStatus) return;
    this.world.clock.after(REACTION_MS + podStart + targetLag + healthCheck, () => {
      this.demand(Math.min(replicas, this.replicas));
      this.judge.look();
    });
  }

  private demand(replicas: number): void {
    this.judge.starvation.demand = demandOf(this.applied, replicas, this.mostReplicas);
  }

  async askStatus(): Promise<void> {
    this.status = await this.controller.status();
    this.lastKnownStatus = this.status ?? this.lastKnownStatus;
    this.judge.expectFallback(this.owed ? undefined : versionWith(this.status, 'stable'));
  }

  onChange(observe: () => void): Cancel {
    return this.world.onChange(observe);
  }

  failure(what: string): Error {
    return new Error(this.status ? `${what} (the status is "${this.status.message}")` : what);
  }
}
