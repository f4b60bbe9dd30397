import {
  complete,
  decideOffline,
  evolve,
  planSafeMoves,
  resume,
  withOfflineEvents,
  type Checkpoint,
  type DatedEvent,
  type OfflineCommand,
  type Outcome,
  type Rollout,
  type RolloutEvent,
  type RolloutId,
} from '@sluice/domain';
import { ClusterSnapshot, scopeOf, type World } from './cluster-snapshot';
import { MAX_DECISIONS, MAX_ROUNDS, type Planned } from './pass';
import { Outdated, type CheckpointView } from './ports';

export type OfflineOutcome =
  | ({ readonly kind: 'planned' } & Planned)
  /** No checkpoint says that Sluice runs it. */
  | { readonly kind: 'absent' }
  /** There is more to do at once. */
  | { readonly kind: 'unfinished' };

/**
 * A pass that has the checkpoint in place of the log, and the API server's clock in place of the
 * log's. It makes only the safe moves. Its events are added to the checkpoint by a conditional write
 * before their effects, which fences it against every other worker. Calls reject with `Unavailable`.
 */
export class OfflinePass {
  constructor(
    private readonly world: World,
    private readonly id: RolloutId,
  ) {}

  async run(): Promise<OfflineOutcome> {
    for (let round = 1; round <= MAX_ROUNDS; round++) {
      const outcome = await this.round(round === MAX_ROUNDS);
      if (outcome) return outcome;
    }
    return { kind: 'unfinished' };
  }

  /** Plans against one snapshot. Undefined means that the snapshot is out of date. */
  private async round(isLast: boolean): Promise<OfflineOutcome | undefined> {
    const { world, id } = this;
    const view = await world.cluster.checkpoint(id);
    const found = open(view, world.instance);
    if (!found) return { kind: 'absent' };
    let { state } = found;
    const now = await world.cluster.now();
    const snapshot = await ClusterSnapshot.take(world, scopeOf(state));
    if (snapshot.checkpoint.revision !== view.revision) return undefined;

    const events: DatedEvent[] = [];
    const save = (): Promise<boolean> => append(snapshot.checkpoint, found.checkpoint, events);
    while (snapshot.covers(state)) {
      const seen = snapshot.observation(state);
      const next = planSafeMoves(state, seen, now);
      if ('record' in next) {
        if (events.length > MAX_DECISIONS)
          throw new Error(`the planner keeps deciding ${next.record[0]?.type}`);
        // As in the log, evidence is dated from after it was seen.
        const at = await world.cluster.now();
        state = next.record.reduce((before, event) => evolve(before, event, at), state);
        events.push(...dated(next.record, at));
        continue;
      }
      // A slow answer from AWS must not hold up a write that does not rest on it.
      if (next.effects.length === 0 && (await snapshot.read(state, next.probes))) continue;
      if (!(await save())) return undefined;
      // Pods bear no epoch. If their list was slow, they may show a later intent, which this would undo.
      const isUnchecked = next.effects.length > 0 && events.length === 0;
      if (isUnchecked && (await world.cluster.checkpoint(id)).revision !== view.revision)
        return undefined;
      const { changed, refusal } = await snapshot.write(next.effects);
      return changed && !isLast
        ? undefined
        : { kind: 'planned', state, seen, work: next, now, refusal };
    }
    await save();
    return undefined;
  }
}

/** Undefined if there is no checkpoint. `ask` is called after that is read, so what it reads is no older. */
export async function commandOffline(
  { cluster, instance }: Pick<World, 'cluster' | 'instance'>,
  id: RolloutId,
  ask: (state: Rollout) => Promise<OfflineCommand | undefined>,
): Promise<Outcome | undefined> {
  for (;;) {
    const view = await cluster.checkpoint(id);
    const found = open(view, instance);
    const command = found && (await ask(found.state));
    if (!command) return undefined;
    const now = await cluster.now();
    const { outcome, events } = decideOffline(found.state, command, { id, now });
    if (await append(view, found.checkpoint, dated(events, now))) return outcome;
  }
}

function open(
  { latest, templates }: CheckpointView,
  instance = latest?.instance,
): { checkpoint: Checkpoint; state: Rollout } | undefined {
  if (!latest || latest.instance !== instance || latest.rollout.standing === 'removed')
    return undefined;
  return { checkpoint: latest, state: resume(complete(latest, templates)) };
}

function dated(events: readonly RolloutEvent[], at: number): readonly DatedEvent[] {
  return events.map((event) => ({ event, at }));
}

/** False if someone else has written the checkpoint since it was read. */
async function append(
  view: CheckpointView,
  checkpoint: Checkpoint,
  events: readonly DatedEvent[],
): Promise<boolean> {
  try {
    if (events.length > 0) await view.write(withOfflineEvents(checkpoint, events));
    return true;
  } catch (error) {
    if (error instanceof Outdated) return false;
    throw error;
  }
}
