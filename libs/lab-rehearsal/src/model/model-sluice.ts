import { executeCommand } from '@sluice/application';
import {
  decodeEvent,
  describeEvent,
  evolve,
  formatRolloutId,
  isOutdated,
  offlineCount,
  statusOf,
  type Command,
  type Outcome,
  type Report,
  type Rollout,
  type RolloutId,
  type RolloutStatus,
} from '@sluice/domain';
import { type StoredEvent } from '@sluice/event-store';
import { KubeCluster } from '@sluice/kubernetes';
import {
  sleep,
  type Clock,
  type JsonObject,
  type TranscriptEntry,
  type World,
} from '@sluice/lab-world';
import { formatFinding, readRollout } from '@sluice/manifest';
import { Recovery, RolloutRepository } from '@sluice/saga';
import { messageOf } from '@sluice/util';
import { directOffline } from '../scenario/offline-command';
import type {
  Controller,
  DatabaseChange,
  OfflineOperatorCommand,
  OperatorCommand,
} from '../scenario/stage';
import { historyLine } from '../scenario/transcript';
import { Fleet } from './fleet';
import { MemoryStore } from './memory-store';
import { FAULTLESS, type Network } from './network';
import { INSTANCE } from './worker';

const ORIGIN = { actor: 'lab', source: 'rehearsal' };

/** Sluice on the model: its own command path and workers, with the log in memory. */
export class ModelSluice implements Controller {
  readonly store: MemoryStore;
  readonly fleet: Fleet;
  private repository: RolloutRepository;
  private readonly wipe: () => void;
  private restore: () => void;
  id: RolloutId | undefined;

  constructor(
    private readonly world: World,
    clock: Clock,
    network: Network = FAULTLESS,
    workers = 1,
  ) {
    this.store = new MemoryStore(clock);
    this.wipe = this.restore = this.store.backUp();
    this.repository = this.openRepository();
    this.fleet = new Fleet(world, clock, this.store, network, workers);
    this.fleet.onError = (error) => world.note(() => `the rollout is halted: ${messageOf(error)}`);
  }

  /** No pass is due, so the workers have seen every command. */
  get isCaughtUp(): boolean {
    return this.store.available && this.store.nextDueAt > this.world.clock.now();
  }

  /** Every worker is there, and would act at once. */
  get isIdle(): boolean {
    return this.isCaughtUp && this.fleet.isComplete && !this.fleet.busy && !this.store.isLeased;
  }

  async apply(object: JsonObject): Promise<void> {
    await this.submit(object);
  }

  async direct(command: OperatorCommand): Promise<void> {
    await this.execute(command);
  }

  directApi(id: RolloutId, command: OperatorCommand): Promise<void> {
    this.id = id;
    return this.direct(command);
  }

  async submit(object: JsonObject): Promise<Outcome> {
    const { namespace } = this.world;
    const { rollout, findings } = readRollout(object, { namespace });
    const errors = findings.filter(({ severity }) => severity === 'error');
    if (!rollout) throw new Error(errors.map(formatFinding).join('; '));
    this.id = { namespace, name: rollout.name };
    return this.execute({ type: 'apply', spec: rollout.spec });
  }

  async execute(command: Command): Promise<Outcome> {
    if (!this.id) throw new Error('no Rollout has been applied');
    const { outcome } = await executeCommand(this.repository, this.id, command, ORIGIN);
    this.fleet.addJob(formatRolloutId(this.id), 0);
    return outcome;
  }

  async status(): Promise<RolloutStatus | undefined> {
    if (!this.id || !this.store.available) return undefined;
    const report = (await this.store.report(formatRolloutId(this.id))) as Report | null | undefined;
    const { state, now } = await this.repository.load(this.id);
    return state && state.standing !== 'removed'
      ? statusOf(state, report ?? undefined, now)
      : undefined;
  }

  crash(): Promise<void> {
    return this.fleet.crash();
  }

  async setDatabase(change: DatabaseChange): Promise<void> {
    const { store, fleet } = this;
    if (change === 'backup') return void (this.restore = store.backUp());
    store.available = change !== 'down';
    if (change === 'up' || change === 'down') return fleet.noticeDatabase();
    const restarted = fleet.crash();
    this[change]();
    this.repository = this.openRepository();
    await restarted;
  }

  async directOffline(command: OfflineOperatorCommand): Promise<boolean> {
    return !!this.id && directOffline(this.world.kube, this.id, command);
  }

  /** The cluster has a checkpoint with every command in it. */
  async isCheckpointed(): Promise<boolean> {
    if (!this.id || !(await this.hasCaughtUp())) return false;
    const { latest } = await new KubeCluster(this.world.kube).checkpoint(this.id);
    const { state } = await this.repository.load(this.id);
    return !!latest && !!state && !isOutdated(latest, state, false);
  }

  /** The log has all that the checkpoint has. */
  async hasCaughtUp(): Promise<boolean> {
    if (!this.id || !this.store.available) return false;
    const { latest } = await new KubeCluster(this.world.kube).checkpoint(this.id);
    await this.repository.load(this.id);
    return !latest || (offlineCount(latest) === 0 && this.repository.holds(this.id, latest.log));
  }

  /** That of a process in the API role. */
  private openRepository(): RolloutRepository {
    const { kube, clock } = this.world;
    const repository = new RolloutRepository(this.store, undefined, (id, type) =>
      recovery.beforeCommand(id, type, (ms) => sleep(clock, ms)),
    );
    const recovery: Recovery = new Recovery(repository, new KubeCluster(kube), INSTANCE);
    return repository;
  }

  async history(): Promise<readonly TranscriptEntry[]> {
    return historyOf(this.store.events);
  }
}

/** One rollout's events, in words. */
export function historyOf(events: readonly StoredEvent[]): TranscriptEntry[] {
  let state: Rollout | undefined;
  return events.map((stored) => {
    const [before, event] = [state, decodeEvent(stored)];
    state = evolve(before, event, stored.at);
    return { at: stored.at, describe: () => historyLine(describeEvent(event, before)) };
  });
}
