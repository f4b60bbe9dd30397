import { executeCommand } from '@sluice/application';
import { describeEvent, evolve, formatRolloutId, statusOf } from '@sluice/domain';
import type { Command, Outcome, Report, Rollout, RolloutId, RolloutStatus } from '@sluice/domain';
import { formatFinding, readRollout } from '@sluice/manifest';
import { decodeEvent, Journal } from '@sluice/saga';
import type { Controller, Direction } from '../scenario/stage';
import type { Happening, World } from '../stand-ins/world';
import type { Clock } from '../support/clock';
import { messageOf, type JsonObject } from '../support/json';
import { Fleet } from './fleet';
import { MemoryStore } from './memory-store';
import { FAULTLESS, type Network } from './network';

const ORIGIN = { actor: 'lab', source: 'rehearsal' };

/** Sluice on the model: its own command path and workers, with the log in memory. */
export class ModelSluice implements Controller {
  readonly store: MemoryStore;
  readonly fleet: Fleet;
  private readonly journal: Journal;
  id: RolloutId | undefined;

  constructor(
    private readonly world: World,
    clock: Clock,
    network: Network = FAULTLESS,
    workers = 1,
  ) {
    this.store = new MemoryStore(clock);
    this.journal = new Journal(this.store);
    this.fleet = new Fleet(world, clock, this.store, network, workers);
    this.fleet.onError = (error) => world.note(() => `the rollout is halted: ${messageOf(error)}`);
  }

  /** No pass is due, so the workers have seen every command. */
  get isCaughtUp(): boolean {
    return this.store.available && this.store.nextDueAt > this.world.clock.now();
  }

  async apply(object: JsonObject): Promise<void> {
    await this.submit(object);
  }

  async direct(direction: Direction): Promise<void> {
    await this.execute(direction);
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
    const { outcome } = await executeCommand(this.journal, this.id, command, ORIGIN);
    this.fleet.addJob(formatRolloutId(this.id), 0);
    return outcome;
  }

  async status(): Promise<RolloutStatus | undefined> {
    if (!this.id || !this.store.available) return undefined;
    const report = (await this.store.report(formatRolloutId(this.id))) as Report | null | undefined;
    const { state, now } = await this.journal.load(this.id);
    return state && state.standing !== 'removed'
      ? statusOf(state, report ?? undefined, now)
      : undefined;
  }

  crash(): Promise<void> {
    return this.fleet.crash();
  }

  async setDatabase(state: 'up' | 'down'): Promise<void> {
    this.store.available = state === 'up';
  }

  async history(): Promise<readonly Happening[]> {
    let state: Rollout | undefined;
    return this.store.events.map((stored) => {
      const [before, event] = [state, decodeEvent(stored)];
      state = evolve(before, event, stored.at);
      return {
        at: stored.at,
        describe() {
          const { step, compensation, summary } = describeEvent(event, before);
          return step ? `${step}${compensation ? ' (compensation)' : ''}: ${summary}` : summary;
        },
      };
    });
  }
}
