import type { Recovery, ReleaseEvent } from '../events/events';
import type { Hash } from '../events/values';
import { deadlineFrom } from '../release/deadline';
import { experimentGroupOf } from '../release/experiment';
import {
  abortedWith,
  atRest,
  changeRelease,
  running,
  withdrawing,
  type Release,
  type Waiting,
} from '../release/lifecycle';
import { filterRecord, without } from '../support/records';
import { isRolledBack, rollbackTargets } from './history';
import { unwiredIntent } from './intent';
import {
  hasPendingWiring,
  revisionOf,
  type Retirement,
  type Revision,
  type Rollout,
} from './state';

/** Folds the course of a release. Undefined for any other event. */
export function evolveRelease(
  state: Rollout,
  event: ReleaseEvent,
  at: number,
): Rollout | undefined {
  const waitingBehind = (revision: Hash): Waiting | undefined =>
    state.waiting?.revision === revision ? undefined : state.waiting;
  switch (event.type) {
    case 'ReleaseStarted': {
      const { revision, steps, analyses } = event;
      const release = {
        revision,
        steps,
        analyses,
        requestedAt: state.waiting?.since ?? at,
        isRollback: rollbackTargets(state).some(({ hash }) => hash === revision),
        precedesWiring: state.release?.precedesWiring ?? hasPendingWiring(state),
        ...enterStep(0, at),
      };
      const revisions = retire(state, revision, undefined);
      return { ...state, ...running(release, waitingBehind(revision)), revisions };
    }
    case 'AnalysesChanged':
      return changeRelease(state, { analyses: event.analyses });
    case 'StepCompleted':
      return changeRelease(state, enterStep(event.index + 1, at));
    case 'DeadlineExceeded':
      return changeRelease(state, { overdue: true });
    case 'ReleasePromoted':
    case 'FallbackReplaced': {
      const revisions = retire(endStable(state), state.stable, { as: 'replaced', at });
      const next = event.type === 'ReleasePromoted' ? atRest : withdrawing;
      return {
        ...state,
        ...next(waitingBehind(event.revision)),
        stable: event.revision,
        revisions: {
          ...revisions,
          [event.revision]: {
            ...revisionOf({ ...state, revisions }, event.revision),
            retired: undefined,
            promotedAt: at,
          },
        },
        intent: { ...state.intent, home: event.home },
      };
    }
    case 'RolledBack': {
      const { revision, home, declared } = event;
      const revisions =
        revision === state.stable
          ? state.revisions
          : retire(endStable(state), state.stable, { as: 'rolledBack', at });
      return {
        ...state,
        ...withdrawing(undefined),
        stable: revision,
        rollback: { declared },
        revisions: retire({ ...state, revisions }, revision, undefined),
        intent: { ...state.intent, home },
      };
    }
    case 'ReleaseAborted': {
      const { revision, reason } = event;
      // A revision that is queued behind the aborted one goes next, so the rollout is not stuck.
      const withdrawn = withdraw(state, revision, 'aborted', at);
      return waitingBehind(revision)
        ? withdrawn
        : { ...withdrawn, ...abortedWith({ revision, reason }) };
    }
    case 'ReleaseSuperseded':
      return withdraw(state, event.revision, 'superseded', at);
    case 'RevisionPruned':
      return {
        ...state,
        revisions: without(state.revisions, event.revision),
        intent: { ...state.intent, sizes: without(state.intent.sizes, event.revision) },
      };
    case 'ClusterFoundAhead':
      return recover(state, event, at);
    case 'ClaimWon':
      return { ...state, claim: undefined };
    case 'ClaimRefused':
      return { ...state, claim: 'refused' };
    default:
      return undefined;
  }
}

export function enterStep(
  step: number,
  at: number,
): Pick<Release, 'step' | 'stepAt' | 'progressAt' | 'overdue' | 'blocked' | 'held'> {
  return { step, stepAt: at, blocked: undefined, held: undefined, ...deadlineFrom(at) };
}

/** `retired` tells only of a revision's last try, so that it has been stable is kept apart. */
function endStable(state: Rollout): Rollout {
  const { stable, revisions, version } = state;
  if (stable === undefined) return state;
  const ended = { ...revisionOf(state, stable), stableUntil: version };
  return { ...state, revisions: { ...revisions, [stable]: ended } };
}

export function withdraw(state: Rollout, revision: Hash, as: Retirement, at: number): Rollout {
  // A request that never started is no new try, and the rollback's traffic may still be leaving that revision.
  const staysRolledBack = state.waiting?.revision === revision && isRolledBack(state, revision);
  return {
    ...state,
    ...withdrawing(state.waiting),
    revisions: retire(state, revision, { as: staysRolledBack ? 'rolledBack' : as, at }),
  };
}

function retire(
  state: Rollout,
  hash: Hash | undefined,
  retired: Revision['retired'],
): Rollout['revisions'] {
  if (hash === undefined) return state.revisions;
  return { ...state.revisions, [hash]: { ...revisionOf(state, hash), retired } };
}

/** Starts again from what the cluster runs. */
export function recover(state: Rollout, found: Recovery, at: number): Rollout {
  const { epoch, stable } = found;
  const logged = (stable === state.stable ? state : endStable(state)).revisions;
  const stableNumber = found.revisions.find(({ hash }) => hash === stable)?.number ?? 0;
  const revisions = found.revisions.map(({ hash, number, template }): [Hash, Revision] => {
    const known = logged[hash];
    // The cluster does not say how a revision ended. The log does, unless it was asked for again.
    const ended = known?.number === number ? known.retired?.as : undefined;
    const as: Retirement = ended ?? (number < stableNumber ? 'replaced' : 'superseded');
    const retired = hash === stable ? undefined : { as, at };
    // Nothing tells how long it has served, so a soak counts from now.
    const promotedAt = hash === stable && hash !== state.stable ? at : known?.promotedAt;
    return [hash, { template, firstNumber: number, ...known, hash, number, retired, promotedAt }];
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
    ({ hash, replicas }) => [hash, { replicas, rolloutReplicas: found.replicas, epoch }] as const,
  );
  const ofExperiment = filterRecord(state.intent.sizes, (hash) => !!experimentGroupOf(state, hash));
  return {
    ...state,
    ...(isAborted && state.aborted ? abortedWith(state.aborted) : atRest()),
    standing: 'awaitingRecovery',
    replicas: found.replicas,
    revisions: Object.fromEntries(revisions),
    lastNumber: Math.max(state.lastNumber, ...found.revisions.map(({ number }) => number)),
    stable,
    rollback: undefined,
    requested: isAborted ? withdrawn.hash : stable,
    intent: unwiredIntent(epoch, { ...ofExperiment, ...Object.fromEntries(sizes) }),
  };
}
