import { withArgumentValues } from './checkpoint/argument-values';
import { evolveRestored } from './checkpoint/evolve-restored';
import type { AnalysisEvent, Recovery, ReleaseEvent, RequestEvent, RolloutEvent } from './events';
import { evolveIntent } from './evolve-intent';
import { evolveAnalysis, runsAfter } from './evolve-runs';
import { rollbackTargets } from './history';
import { restartDeadline } from './plan/deadline';
import { without } from './records';
import {
  isRewiring,
  revisionOf,
  type Hash,
  type Retirement,
  type Revision,
  type Rollout,
} from './rollout';

/** Far more than a registry would deliver again. */
const OFFERS_KEPT = 100;

/** Folds one event, recorded at `at`. An event of an unknown type stops the fold. */
export function evolve(state: Rollout | undefined, event: RolloutEvent, at: number): Rollout {
  const before = state ?? create(event);
  const version = before.version + 1;
  if (event.type === 'CommandIgnored' || event.type === 'CommandRefused') {
    return { ...before, version };
  }
  if (event.type === 'ObjectRead') {
    const { type, ...taken } = event;
    return { ...before, version, owner: before.owner && { ...before.owner, taken } };
  }
  if (event.type === 'CheckpointRestored') {
    const versions = { version, goalVersion: version, epochVersion: version };
    return { ...before, ...evolveRestored(before, event), ...versions };
  }
  const changed =
    evolveRequest(before, event as RequestEvent, at) ??
    evolveRelease(before, event as ReleaseEvent, at);
  if (changed) {
    const after = { ...before, ...changed, version, goalVersion: version };
    return restartDeadline(before, { ...after, runs: runsAfter(before, after, event) }, at);
  }
  const analysed = evolveAnalysis(before, event as AnalysisEvent, at);
  if (analysed) return restartDeadline(before, { ...before, ...analysed, version }, at);
  const { release } = before;
  const progressed = release && isProgress(event, release.revision);
  const intent = evolveIntent(before, event, at);
  return {
    ...before,
    version,
    intent,
    epochVersion: intent.epoch === before.intent.epoch ? before.epochVersion : version,
    release: progressed ? { ...release, progressAt: at, overdue: false } : release,
  };
}

function isProgress(event: RolloutEvent, revision: Hash): boolean {
  if (event.type === 'CapacityVerified' || event.type === 'ScaledUp')
    return event.revision === revision;
  return ['SelectorSwitched', 'TrafficShifted', 'TrafficVerified'].includes(event.type);
}

function create(event: RolloutEvent): Rollout {
  if (event.type !== 'SpecApplied') throw new Error(`a stream cannot begin with ${event.type}`);
  return {
    id: event.id,
    version: 0,
    goalVersion: 0,
    epochVersion: 0,
    config: event.config,
    replicas: 1,
    paused: false,
    standing: 'managed',
    revisions: {},
    lastNumber: 0,
    offers: [],
    compensating: false,
    runs: {},
    hasJobs: false,
    isDisowned: false,
    intent: { epoch: 0, home: 'a', sizes: {}, selections: {}, proofs: {} },
  };
}

type Change = Partial<Rollout> | undefined;

function evolveRequest(state: Rollout, event: RequestEvent, at: number): Change {
  const { release, waiting } = state;
  switch (event.type) {
    case 'SpecApplied':
      return {
        // What was asked for when its object went is asked for still, so `apply` records no revision.
        ...(state.standing === 'removed' && state.requested && request(state, state.requested, at)),
        config: event.config,
        release: release && withArgumentValues(release, event.config),
        standing: 'managed',
        followed: event.config.workloadRef && !isLeaving(state) ? state.followed : undefined,
      };
    case 'ReplicasSet':
      return { replicas: event.replicas };
    case 'RolloutPaused':
      return { paused: true };
    case 'RolloutResumed':
      return { paused: false };
    case 'RestartRequested':
      return { restartAt: event.restartAt };
    case 'WorkloadFollowed': {
      const { type, ...followed } = event;
      return { followed };
    }
    case 'RevisionRequested': {
      const { hash, number } = event.revision;
      const revision = { firstNumber: number, ...state.revisions[hash], ...event.revision };
      const revisions = { ...state.revisions, [hash]: revision };
      return { revisions, lastNumber: number, ...request(state, hash, at) };
    }
    case 'RetryRequested':
      return request(state, event.revision, at);
    case 'RevisionDropped': {
      // One that never started leaves no trace for `undo` to land on.
      const started = revisionOf(state, event.revision).retired !== undefined;
      const revisions = started ? state.revisions : without(state.revisions, event.revision);
      return { waiting: undefined, revisions, requested: release?.revision ?? state.stable };
    }
    case 'FullPromotionRequested':
      return release?.revision === event.revision
        ? {
            release: {
              ...release,
              step: release.steps.length,
              analyses: undefined,
              stepAt: at,
              progressAt: at,
              overdue: false,
            },
          }
        : { waiting: waiting && { ...waiting, full: true } };
    case 'ImageOffered': {
      const { type, ...offer } = event;
      return { offers: [...state.offers.slice(1 - OFFERS_KEPT), offer] };
    }
    case 'RolloutFrozen':
      return { freeze: { reason: event.reason, until: event.until } };
    case 'RolloutUnfrozen':
      return { freeze: undefined };
    case 'OverrideGranted':
      return { waiting: waiting && { ...waiting, overridden: true } };
    case 'WaitAttested':
      return { intent: { ...state.intent, attestedEpoch: state.intent.epoch } };
    case 'ObjectAdopted': {
      const { uid, instance, found } = event;
      const afresh = { paused: false, restartAt: undefined, followed: undefined };
      const owner = { uid, instance, since: state.version };
      return {
        ...(found && { ...recover(state, found, at), ...afresh }),
        owner,
        isDisowned: false,
        standing: state.config.isPlaceholder ? 'held' : 'managed',
      };
    }
    case 'ObjectDisowned':
      return {
        ...(release && withdraw(state, release.revision, 'superseded', at)),
        waiting: undefined,
        aborted: undefined,
        standing: 'removed',
        owner: undefined,
        isDisowned: true,
        freeze: undefined,
      };
    case 'HoldLifted':
      return { standing: 'managed' };
    case 'RemovalRequested':
      return {
        standing: 'removing',
        waiting: undefined,
        aborted: undefined,
        requested: state.stable ?? state.requested,
      };
    case 'RolloutRemoved':
      return { standing: 'removed', freeze: undefined };
    default:
      return undefined;
  }
}

function isLeaving({ standing }: Rollout): boolean {
  return standing === 'removing' || standing === 'removed';
}

function request(state: Rollout, revision: Hash, at: number): Partial<Rollout> {
  const underWay = revision === (state.release?.revision ?? state.stable);
  const waiting = underWay ? undefined : { revision, since: at, full: false };
  return { requested: revision, aborted: undefined, waiting };
}

function evolveRelease(state: Rollout, event: ReleaseEvent, at: number): Change {
  const { release } = state;
  const now = { stepAt: at, progressAt: at, overdue: false };
  switch (event.type) {
    case 'ReleaseStarted':
      return {
        release: {
          revision: event.revision,
          steps: event.steps,
          analyses: event.analyses,
          requestedAt: state.waiting?.since ?? at,
          isRollback: rollbackTargets(state).some(({ hash }) => hash === event.revision),
          precedesWiring: release?.precedesWiring ?? isRewiring(state),
          step: 0,
          ...now,
        },
        waiting: state.waiting?.revision === event.revision ? undefined : state.waiting,
        revisions: retire(state, event.revision, undefined),
        aborted: undefined,
        compensating: false,
      };
    case 'AnalysesChanged':
      return { release: release && { ...release, analyses: event.analyses } };
    case 'StepCompleted':
      return { release: release && { ...release, step: event.index + 1, ...now } };
    case 'DeadlineExceeded':
      return { release: release && { ...release, overdue: true } };
    case 'ReleasePromoted':
    case 'FallbackReplaced': {
      const revisions = retire(endStable(state), state.stable, { as: 'replaced', at });
      return {
        stable: event.revision,
        release: undefined,
        waiting: state.waiting?.revision === event.revision ? undefined : state.waiting,
        revisions: retire({ ...state, revisions }, event.revision, undefined),
        compensating: event.type === 'FallbackReplaced',
        intent: { ...state.intent, home: event.home },
      };
    }
    case 'ReleaseAborted': {
      // A revision that is queued behind the aborted one goes next, so the rollout is not stuck.
      const waiting = state.waiting?.revision === event.revision ? undefined : state.waiting;
      const aborted = waiting ? undefined : { revision: event.revision, reason: event.reason };
      return { ...withdraw(state, event.revision, 'aborted', at), waiting, aborted };
    }
    case 'ReleaseSuperseded':
      return withdraw(state, event.revision, 'superseded', at);
    case 'RevisionPruned':
      return {
        revisions: without(state.revisions, event.revision),
        intent: { ...state.intent, sizes: without(state.intent.sizes, event.revision) },
      };
    case 'ClusterFoundAhead':
      return recover(state, event, at);
    case 'ClaimWon':
      return { claim: undefined };
    case 'ClaimRefused':
      return { claim: 'refused' };
    default:
      return undefined;
  }
}

/** `retired` tells only of a revision's last try, so that it has been stable is kept apart. */
function endStable(state: Rollout): Rollout {
  const { stable, revisions, version } = state;
  if (stable === undefined) return state;
  const ended = { ...revisionOf(state, stable), stableUntil: version };
  return { ...state, revisions: { ...revisions, [stable]: ended } };
}

function withdraw(state: Rollout, revision: Hash, as: Retirement, at: number): Partial<Rollout> {
  return { release: undefined, compensating: true, revisions: retire(state, revision, { as, at }) };
}

function retire(
  state: Rollout,
  hash: Hash | undefined,
  retired: Revision['retired'],
): Rollout['revisions'] {
  if (hash === undefined) return state.revisions;
  return { ...state.revisions, [hash]: { ...revisionOf(state, hash), retired } };
}

function recover(state: Rollout, found: Recovery, at: number): Partial<Rollout> {
  const { epoch, stable } = found;
  const logged = (stable === state.stable ? state : endStable(state)).revisions;
  const stableNumber = found.revisions.find(({ hash }) => hash === stable)?.number ?? 0;
  const revisions = found.revisions.map(({ hash, number, template }): [Hash, Revision] => {
    const known = logged[hash];
    // The cluster does not say how a revision ended. The log does, unless it was asked for again.
    const ended = known?.number === number ? known.retired?.as : undefined;
    const as: Retirement = ended ?? (number < stableNumber ? 'replaced' : 'superseded');
    const retired = hash === stable ? undefined : { as, at };
    return [hash, { template, firstNumber: number, ...known, hash, number, retired }];
  });
  // An abort that the log knows of still holds, unless the cluster shows a later request.
  const withdrawn = logged[state.aborted?.revision ?? ''];
  const isAborted =
    withdrawn &&
    stable !== undefined &&
    withdrawn.hash !== stable &&
    found.revisions.every(({ number }) => number <= withdrawn.number);
  if (isAborted) revisions.push([withdrawn.hash, withdrawn]);
  const sizes = found.revisions.map(
    ({ hash, replicas }) => [hash, { replicas, of: found.replicas, epoch }] as const,
  );
  return {
    standing: 'held',
    replicas: found.replicas,
    revisions: Object.fromEntries(revisions),
    lastNumber: Math.max(state.lastNumber, ...found.revisions.map(({ number }) => number)),
    stable,
    requested: isAborted ? withdrawn.hash : stable,
    release: undefined,
    waiting: undefined,
    aborted: isAborted ? state.aborted : undefined,
    compensating: false,
    intent: { epoch, home: 'a', sizes: Object.fromEntries(sizes), selections: {}, proofs: {} },
  };
}
