import type { RequestEvent } from '../events/events';
import type { Hash } from '../events/values';
import { changeRelease, changeWaiting, withWaiting } from '../release/lifecycle';
import { withArgumentValues } from '../spec/argument-values';
import { without } from '../support/records';
import { keepOnlyApprovals } from './evolve-gates';
import { enterStep, recover, withdraw } from './evolve-release';
import { revisionOf, type Rollout } from './state';

/** Far more than a registry would deliver again. */
const OFFERS_KEPT = 100;

/** Folds what people and their tools have asked for. Undefined for any other event. */
export function evolveRequest(
  state: Rollout,
  event: RequestEvent,
  at: number,
): Rollout | undefined {
  const { release, requested, standing } = state;
  switch (event.type) {
    case 'SpecApplied': {
      const { config } = event;
      // What was asked for when its object went is asked for still, so `apply` records no revision.
      const asked = standing === 'removed' && requested ? request(state, requested, at) : state;
      const isLeaving = standing === 'removing' || standing === 'removed';
      return {
        ...changeRelease(asked, release ? withArgumentValues(release, config) : {}),
        config,
        standing: 'managed',
        followed: config.workloadRef && !isLeaving ? state.followed : undefined,
      };
    }
    case 'ReplicasSet':
      return { ...state, replicas: event.replicas };
    case 'RolloutPaused':
    case 'RolloutResumed':
      return { ...state, paused: event.type === 'RolloutPaused' };
    case 'RestartRequested':
      return { ...state, restartAt: event.restartAt };
    case 'WorkloadFollowed': {
      const { type, ...followed } = event;
      return { ...noteTemplate(state, state.followed?.template, followed.template), followed };
    }
    case 'RevisionRequested': {
      const { hash, number } = event.revision;
      const revision = {
        firstNumber: number,
        ...state.revisions[hash],
        ...event.revision,
        gates: undefined,
      };
      const revisions = { ...state.revisions, [hash]: revision };
      return { ...request(state, hash, at), revisions, lastNumber: number };
    }
    case 'RetryRequested':
      return request(keepOnlyApprovals(state, event.revision), event.revision, at);
    case 'RevisionDropped': {
      // One that never started leaves no trace for `undo` to land on.
      const started = revisionOf(state, event.revision).retired !== undefined;
      const revisions = started ? state.revisions : without(state.revisions, event.revision);
      return { ...unqueue(state), revisions, requested: release?.revision ?? state.stable };
    }
    case 'FullPromotionRequested':
      return release?.revision === event.revision
        ? changeRelease(state, { ...enterStep(release.steps.length, at), analyses: undefined })
        : changeWaiting(state, { full: true });
    case 'ImageOffered': {
      const { type, ...offer } = event;
      return { ...state, offers: [...state.offers.slice(1 - OFFERS_KEPT), offer] };
    }
    case 'RolloutFrozen':
      return { ...state, freeze: { reason: event.reason, until: event.until } };
    case 'RolloutUnfrozen':
      return { ...state, freeze: undefined };
    case 'OverrideGranted':
      return changeWaiting(state, { overridden: true });
    case 'WaitAttested':
      return { ...state, intent: { ...state.intent, attestedEpoch: state.intent.epoch } };
    case 'ObjectAdopted': {
      const { uid, instance, found } = event;
      const afresh = { paused: false, restartAt: undefined, followed: undefined };
      return {
        ...(found ? { ...recover(state, found, at), ...afresh } : state),
        owner: { uid, instance, since: state.version },
        isDisowned: false,
        standing: state.config.isPlaceholder ? 'awaitingRecovery' : 'managed',
      };
    }
    case 'ObjectDisowned':
      return {
        ...unqueue(release ? withdraw(state, release.revision, 'superseded', at) : state),
        standing: 'removed',
        owner: undefined,
        isDisowned: true,
        rollback: undefined,
        freeze: undefined,
      };
    case 'HoldLifted':
      return { ...state, standing: 'managed' };
    case 'RemovalRequested':
      return { ...unqueue(state), standing: 'removing', requested: state.stable ?? requested };
    case 'RolloutRemoved':
      return { ...state, standing: 'removed', freeze: undefined };
    default:
      return undefined;
  }
}

function request(state: Rollout, revision: Hash, at: number): Rollout {
  const isUnderWay = revision === (state.release?.revision ?? state.stable);
  const waiting = isUnderWay ? undefined : { revision, since: at, full: false };
  return { ...state, ...withWaiting(state, waiting), requested: revision, rollback: undefined };
}

/** Once Git has another template, even that of the revision which was gone back to, nothing is held. */
export function noteTemplate(state: Rollout, before?: string, now?: string): Rollout {
  return state.rollback && before !== now ? { ...state, rollback: {} } : state;
}

function unqueue(state: Rollout): Rollout {
  return { ...state, ...withWaiting(state, undefined) };
}
