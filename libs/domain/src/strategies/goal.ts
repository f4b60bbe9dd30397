// Where the rollout should be now, with no thought for how to get there safely. An abort, a newer
// image or a promotion only changes this, so the steps that chase it are the same in every direction.
import type { HeaderRoute, MirrorRoute } from '../events/config';
import type { Backend, ExperimentWeights, Hash, Lane } from '../events/values';
import type { Release } from '../release/lifecycle';
import type { Target } from '../spec/split';
import type { View } from '../world/view';

/** The pods of one revision, and how requests are to reach them. */
export interface PodGroup {
  readonly revision: Hash;
  /** In a first release, the revision that is about to become stable has that role. */
  readonly role: 'stable' | 'canary' | 'old' | 'experiment';
  readonly pods: number;
  /** The size that the steps to come will need. No step waits for these pods until it is its turn. */
  readonly podsAhead?: number;
  /** Absent without a router. */
  readonly traffic?: {
    readonly lane: Lane;
    readonly weight: number;
    readonly headerRoutes?: readonly HeaderRoute[];
    readonly mirrorRoutes?: readonly MirrorRoute[];
  };
  /** Those whose selectors are to pick it alone. One that no group lists stays as it is. */
  readonly backends: readonly Backend[];
  /** Until when an old one keeps its pods, for a quick way back. */
  readonly keptUntil?: number;
}

export interface Goal {
  /** Old ones first, then the stable one, the canary, and an experiment's. */
  readonly groups: readonly PodGroup[];
  /** Backends that new wiring leaves out, which are to select every revision again. */
  readonly unpinned: readonly Backend[];
  /** What takes requests from one group to another. */
  readonly trafficBy: 'weights' | 'selector' | 'pods';
  /** Pods come and go a few at a time, within `maxSurge` and `maxUnavailable`. */
  readonly isRolling: boolean;
  /** A hand-back: the home lane has to drain before it is repointed at the stable revision. See way-home.ts. */
  readonly isHandBack: boolean;

  // These follow from the groups.
  readonly stable: Hash;
  /** The canary's revision. */
  readonly candidate: Hash | undefined;
  readonly split?: Target;
  /** An experiment's weights on the way there, where its lane may have more to give than in `split`. */
  readonly experiment?: ExperimentWeights | undefined;
}

export interface PlanContext extends View {
  readonly goal: Goal;
}

/** What a strategy says. `goalOf` adds the old revisions, and the selectors that follow. */
export interface Draft extends Pick<Goal, 'trafficBy' | 'isRolling' | 'isHandBack'> {
  readonly stable: DraftGroup;
  readonly canary?: DraftGroup | undefined;
  /** The revision that live requests are to be switched to, if that is not the stable one. */
  readonly active?: Hash | undefined;
  /** An old revision that has to carry everything until the stable one has a lane. */
  readonly standIn?: Hash | undefined;
}

export type DraftGroup = Pick<PodGroup, 'revision' | 'pods' | 'podsAhead' | 'traffic'>;

export type Strategy = (view: View, stable: Hash, release: Release | undefined) => Draft;

export function groupOf({ groups }: Goal, revision: Hash | undefined): PodGroup | undefined {
  return groups.find((group) => group.revision === revision);
}

export function podsOf(goal: Goal, revision: Hash | undefined): number {
  return groupOf(goal, revision)?.pods ?? 0;
}

/** What a backend is to select. Undefined: whatever it does now. */
export function wantedBy({ groups, unpinned }: Goal, backend: Backend): Hash | 'all' | undefined {
  if (unpinned.includes(backend)) return 'all';
  return groups.find(({ backends }) => backends.includes(backend))?.revision;
}
