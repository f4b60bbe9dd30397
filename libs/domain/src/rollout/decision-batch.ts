import type { RolloutEvent } from '../events/events';
import type { Command } from './commands';
import type { Context, Decision } from './decision';
import { evolve } from './evolve';
import type { Rollout } from './state';

export type Decide = (state: Rollout | undefined, command: Command, context: Context) => Decision;

/** Several decisions in a row, each on the state that the last has left. */
export class DecisionBatch {
  readonly events: RolloutEvent[] = [];

  constructor(
    public state: Rollout | undefined,
    readonly context: Context,
    private readonly decide: Decide,
  ) {}

  record(...events: readonly RolloutEvent[]): void {
    for (const event of events) this.state = evolve(this.state, event, this.context.now);
    this.events.push(...events);
  }

  weigh(command: Command): Decision {
    return this.decide(this.state, command, { ...this.context, isSynced: true });
  }

  obey(command: Command): void {
    this.record(...this.weigh(command).events);
  }
}
