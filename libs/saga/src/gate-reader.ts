import {
  type DeclaredGate,
  formatNamespace,
  type GateFacts,
  type GatePolicy,
  gatesOf,
  gatesUnder,
  type Rollout,
  type RolloutId,
  runGates,
  TRAIN_STREAMS,
  upstreamsOf,
} from '@sluice/domain';
import type { EventLog } from '@sluice/event-store';
import { Caps, CAPS } from './caps';
import type { NamespaceFreezes } from './freezes';
import type { TrainRepository } from './train-repository';

interface Streams {
  readonly freezes: NamespaceFreezes;
  readonly trains: TrainRepository;
  statesOf(ids: readonly RolloutId[]): Promise<ReadonlyMap<string, Rollout>>;
}

/** Reads what a rollout's gates depend on. Freezes and trains are read only if it may start a release. */
export class GateReader {
  readonly caps: Caps;

  constructor(
    log: EventLog,
    private readonly streams: Streams,
    private readonly policies: readonly GatePolicy[],
  ) {
    this.caps = new Caps(log, this.configured);
  }

  readonly configured = (id: RolloutId): readonly DeclaredGate[] => gatesUnder(this.policies, id);

  /** All that may hold a new revision. */
  async beforeStart(id: RolloutId): Promise<Pick<GateFacts, 'namespaceFreeze' | 'gates'>> {
    const [namespaceFreeze, trains] = await Promise.all([
      this.streams.freezes.of(formatNamespace(id)),
      this.streams.trains.all(),
    ]);
    return { namespaceFreeze, gates: [...this.configured(id), ...runGates(trains, id)] };
  }

  /** The streams whose processes wait on a rollout, and are to be woken when it has moved. */
  followersOf({ id, runMark }: Rollout): readonly string[] {
    const isCapped = this.configured(id).some(({ kind }) => kind === 'cap');
    return [...(isCapped ? [CAPS] : []), ...(runMark ? [TRAIN_STREAMS + runMark.train] : [])];
  }

  /** The facts hold for as long as this stays the same. */
  questionOf(state: Rollout): string {
    return [mayStart(state), !!state.waiting, !!state.release?.held, state.ticket].join();
  }

  async factsFor(state: Rollout): Promise<GateFacts> {
    const { id, ticket, waiting, release } = state;
    const outside = mayStart(state) ? await this.beforeStart(id) : { gates: this.configured(id) };
    const isAtGate = !!(waiting ?? release?.held);
    const awaited = isAtGate ? upstreamsOf(gatesOf(state, outside.gates), id) : [];
    return {
      ...outside,
      upstreams: await this.streams.statesOf(awaited),
      slot: ticket === undefined ? undefined : await this.caps.slotOf(id, ticket),
    };
  }
}

/** It has a release to start, or a source of new ones. */
function mayStart({ waiting, config }: Rollout): boolean {
  return !!(waiting ?? config.workloadRef);
}
