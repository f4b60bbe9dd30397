import type { Adoption, RolloutEvent } from '../events/events';
import type { Backend, Hash } from '../events/values';
import { filterRecord, mapRecord } from '../support/records';
import { evolvePodDrain } from './evolve-pod-drain';
import {
  includes,
  pairsOf,
  selectionOf,
  unwiredIntent,
  type Intent,
  type RoleRemoval,
  type Selection,
  type Traffic,
} from './intent';
import type { Rollout } from './state';

type Of<Type extends RolloutEvent['type']> = Extract<RolloutEvent, { type: Type }>;

/** Folds the saga's steps into the intent. */
export function evolveIntent(state: Rollout, event: RolloutEvent, at: number): Intent {
  const { intent } = state;
  const epoch = intent.epoch + 1;
  switch (event.type) {
    case 'WiringAdopted':
      return adopt(intent, event, epoch);
    case 'WiringReleased': {
      const { podDrain, roleRemovals, recalledAt } = intent;
      return { ...unwiredIntent(intent.epoch, intent.sizes), podDrain, roleRemovals, recalledAt };
    }
    case 'EpochRaised':
      return { ...intent, epoch: event.epoch };
    case 'ScaledUp':
    case 'ScaledDown': {
      const size = { replicas: event.replicas, rolloutReplicas: state.replicas, epoch };
      const sizes = { ...intent.sizes, [event.revision]: size };
      return { ...intent, epoch, sizes, proofs: withoutEmptied(intent.proofs, sizes) };
    }
    case 'SelectorSwitched':
    case 'SelectorDrifted':
      return switchSelector(intent, event, epoch);
    case 'CapacityVerified': {
      const { backend, revision, pods } = event;
      const known = intent.proofs[backend]?.[revision];
      const proofs = Object.fromEntries(pods.map((pod) => [pod, known?.[pod] ?? at]));
      const ofBackend = { ...intent.proofs[backend], [revision]: proofs };
      return { ...intent, proofs: { ...intent.proofs, [backend]: ofBackend } };
    }
    case 'PairLabelled':
      return changeSelection(intent, event.backend, () => ({ labelledAt: at }));
    case 'PodsLeft':
      return changeSelection(intent, event.backend, ({ leaving }) => ({
        leaving: leaving.map((entry) =>
          entry.revision === event.revision ? { ...entry, leftAt: at } : entry,
        ),
      }));
    case 'RevisionDrained':
      return changeSelection(intent, event.backend, (selection) => {
        const leaving = selection.leaving.filter((entry) => entry.revision !== event.revision);
        return { leaving, formerPairs: leaving.length > 0 ? selection.formerPairs : [] };
      });
    case 'RoleRemovalStarted': {
      const before = intent.roleRemovals?.[event.revision]?.backends ?? [];
      const backends = [...new Set([...before, ...event.backends])];
      return withRoleRemoval(intent, event.revision, { backends });
    }
    case 'RoleRemovalEnded': {
      const { backends = [] } = intent.roleRemovals?.[event.revision] ?? {};
      return withRoleRemoval(intent, event.revision, { backends, endedAt: at });
    }
    case 'PodReplaced':
      return { ...intent, replacing: [...(event.pending ?? []), event.pod] };
    case 'PodDrainStarted':
    case 'ServingPodsLabelled':
    case 'PodsLeftServices':
    case 'PodsDrained':
    case 'PodDrainRecalled':
    case 'PodDrainEnded':
      return evolvePodDrain(state, event, at);
    case 'WorkloadScaledDown':
      return { ...intent, workloadReplicas: event.replicas };
    case 'TrafficShifted': {
      const traffic = trafficOf(intent);
      const { split, compensation } = event;
      const earlier = [...traffic.earlier, { split: traffic.split }];
      const stage = { name: 'intended' } as const;
      return {
        ...intent,
        epoch,
        traffic: { ...traffic, split, epoch, compensation, earlier, stage },
      };
    }
    case 'TrafficDrifted': {
      // A Service that has been taken off a route loses its target group, and the next has to prove itself.
      const listed = trafficOf(intent).split.experiment?.weights ?? {};
      const proofs = filterRecord(intent.proofs, (backend) => !(backend in listed));
      return { ...intent, proofs, traffic: advance(trafficOf(intent), event, at) };
    }
    case 'TrafficWritten':
    case 'TrafficVerified':
    case 'TrafficSettled':
      return { ...intent, traffic: advance(trafficOf(intent), event, at) };
    default:
      throw new Error(`unknown event type ${event.type}`);
  }
}

function adopt(
  intent: Intent,
  { wiring, home, selections, split, running = [] }: Adoption,
  epoch: number,
): Intent {
  const found = mapRecord(selections, (selects): Selection => {
    const leaving = running
      .filter((revision) => !includes(selects, revision))
      .map((revision) => ({ revision }));
    return { selects, previous: selects, epoch, formerPairs: [], leaving };
  });
  // What the routes said before is unknown, so either lane may have had everything.
  const earlier: Traffic['earlier'][number][] = [
    { split: { weights: { a: 1, b: 0 }, mark: 0 } },
    { split: { weights: { a: 0, b: 1 }, mark: 0 } },
  ];
  if (split?.experiment) {
    const experiment = {
      ...split.experiment,
      weights: mapRecord(split.experiment.weights, () => 1),
    };
    earlier.push({ split: { weights: { a: 100, b: 100 }, experiment, mark: 0 } });
  }
  const stage = { name: 'intended' } as const;
  const traffic = split && { split, epoch, compensation: false, stage, earlier };
  return { ...intent, epoch, wiring, home, selections: found, traffic };
}

function switchSelector(
  intent: Intent,
  { backend, selects, leaving, registering }: Of<'SelectorSwitched' | 'SelectorDrifted'>,
  epoch: number,
): Intent {
  const before = selectionOf(intent, backend);
  const stillLeaving = before.leaving.filter(
    ({ revision }) => !includes(selects, revision) && !leaving.includes(revision),
  );
  const selection = {
    selects,
    previous: before.selects,
    epoch,
    formerPairs: pairsOf(before),
    leaving: [
      ...stillLeaving,
      ...leaving.map((revision) => ({
        revision,
        isRegistering: registering?.includes(revision) || undefined,
      })),
    ],
  };
  const proofs = filterRecord(intent.proofs[backend] ?? {}, (hash) => includes(selects, hash));
  return {
    ...intent,
    epoch,
    selections: { ...intent.selections, [backend]: selection },
    proofs: { ...intent.proofs, [backend]: proofs },
  };
}

function advance(
  traffic: Traffic,
  event: Of<'TrafficDrifted' | 'TrafficWritten' | 'TrafficVerified' | 'TrafficSettled'>,
  at: number,
): Traffic {
  switch (event.type) {
    case 'TrafficDrifted': {
      const earlier = event.seen ? [...traffic.earlier, { split: event.seen }] : traffic.earlier;
      return { ...traffic, earlier, stage: { name: 'drifted' } };
    }
    case 'TrafficWritten':
      return { ...traffic, stage: { name: 'written', at } };
    case 'TrafficVerified': {
      // A split that is already running out is not given longer by a later verification.
      const earlier = traffic.earlier.map(({ split, until = at + event.lingersMs }) => ({
        split,
        until,
      }));
      return { ...traffic, earlier, lastVerified: traffic.split, stage: { name: 'verified', at } };
    }
    case 'TrafficSettled': {
      const asOf = Math.min(at, event.asOf ?? at);
      return {
        ...traffic,
        earlier: traffic.earlier.filter(({ until = Infinity }) => until > asOf),
      };
    }
  }
}

function withoutEmptied(proofs: Intent['proofs'], sizes: Intent['sizes']): Intent['proofs'] {
  // The pods of a `workloadRef` have no size here.
  const hasPods = (revision: string): boolean => sizes[revision]?.replicas !== 0;
  return mapRecord(proofs, (byRevision) => filterRecord(byRevision, hasPods));
}

function withRoleRemoval(intent: Intent, revision: Hash, removal: RoleRemoval): Intent {
  const unpruned = filterRecord(intent.roleRemovals ?? {}, (hash) => hash in intent.sizes);
  return { ...intent, roleRemovals: { ...unpruned, [revision]: removal } };
}

function changeSelection(
  intent: Intent,
  backend: Backend,
  change: (selection: Selection) => Partial<Selection>,
): Intent {
  const selection = selectionOf(intent, backend);
  const changed = { ...selection, ...change(selection) };
  return { ...intent, selections: { ...intent.selections, [backend]: changed } };
}

function trafficOf({ traffic }: Intent): Traffic {
  if (!traffic) throw new Error('a traffic event came for a rollout with no router');
  return traffic;
}
