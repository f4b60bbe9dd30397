import { experimentGroups, experimentWeights } from './experiment-goal';
import { experimentGroupOf } from '../release/experiment';
import type { Wiring } from '../events/config';
import type { Backend, Hash } from '../events/values';
import { sizeOf, wiringOf } from '../rollout/state';
import { type Target, withExperiment } from '../spec/split';
import { membersOf, type View } from '../world/view';
import { blueGreen } from './blue-green';
import type { Draft, Goal, PodGroup, Strategy } from './goal';
import { retainedUntil } from './retention';
import { routedCanary } from './routed-canary';
import { routerlessCanary } from './routerless-canary';
import { selectGoal } from './selectors';

function strategyFor(wiring: Wiring): Strategy {
  if (wiring.kind === 'routed') return routedCanary(wiring);
  return wiring.kind === 'blueGreen' ? blueGreen : routerlessCanary;
}

export function goalOf(view: View, stable: Hash): Goal {
  const { state } = view;
  const { experiment } = state;
  // A first release has no other side, and no steps.
  const release = state.stable ? state.release : undefined;
  const draft = strategyFor(wiringOf(state))(view, stable, release);
  const { canary, trafficBy, isRolling, isHandBack } = draft;
  const wanted = membersOf(view).map(
    (member) => [member.backend, selectGoal(view, draft, member)] as const,
  );
  const backendsFor = (selects: Hash | 'all'): Backend[] =>
    wanted.filter(([, each]) => each === selects).map(([backend]) => backend);
  const isOld = (revision: Hash): boolean =>
    revision !== 'all' &&
    revision !== stable &&
    revision !== canary?.revision &&
    !experimentGroupOf(state, revision);
  const withPods = Object.keys(state.intent.sizes).filter(
    (revision) => sizeOf(state, revision) > 0,
  );
  const old = new Set([...withPods, ...wanted.flatMap(([, each]) => each ?? [])].filter(isOld));
  const groups = [
    ...[...old].map((revision) => oldGroup(view, revision, draft)),
    { ...draft.stable, role: 'stable' as const },
    ...(canary ? [{ ...canary, role: 'canary' as const }] : []),
    ...(experiment ? experimentGroups(view, experiment) : []),
  ].map((group) => ({ ...group, backends: backendsFor(group.revision) }));
  const unpinned = backendsFor('all');
  return {
    groups,
    unpinned,
    trafficBy,
    isRolling,
    isHandBack,
    stable,
    candidate: canary?.revision,
    ...(trafficBy === 'weights' && weightsOf(view, groups, stable)),
  };
}

function weightsOf(
  view: View,
  groups: readonly PodGroup[],
  stable: Hash,
): Pick<Goal, 'split' | 'experiment'> {
  const experiment =
    view.state.experiment && experimentWeights(view, view.state.experiment, stable);
  return { split: withExperiment(splitOf(groups), experiment), experiment };
}

function oldGroup(view: View, revision: Hash, { standIn }: Draft): Omit<PodGroup, 'backends'> {
  const { state, now } = view;
  if (revision === standIn) return { revision, role: 'old', pods: state.replicas };
  const keptUntil = retainedUntil(view, revision);
  const pods = keptUntil > now ? Math.min(sizeOf(state, revision), state.replicas) : 0;
  return { revision, role: 'old', pods, keptUntil };
}

function splitOf(groups: readonly PodGroup[]): Target {
  const routed = groups.flatMap(({ traffic }) => traffic ?? []);
  const weights = { a: 0, b: 0 };
  let split: Target = { weights };
  for (const { lane, weight, headerRoutes, mirrorRoutes } of routed) {
    weights[lane] += weight;
    if (headerRoutes?.length) split = { ...split, headers: { lane, routes: headerRoutes } };
    if (mirrorRoutes?.length) split = { ...split, mirrors: { lane, routes: mirrorRoutes } };
  }
  return split;
}
