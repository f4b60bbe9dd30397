import { inconclusiveRun } from '../analysis/runs';
import { traitsOf } from '../events/codec';
import type { RolloutEvent } from '../events/events';
import { currentStep, doubtOf, isJudging } from '../release/progress';
import { otherLane } from '../spec/split';
import { count } from '../support/words';
import type { Command } from './commands';
import { apply } from './decide-apply';
import { approve, override, unlessHeld } from './decide-gates';
import { ownersObjection, readObject } from './decide-object';
import { offerImage, setImage, undo, releaseDeclared } from './decide-revision';
import { rollback } from './decide-rollback';
import { followRun } from './decide-run';
import { terminate } from './decide-terminate';
import { accept, ignore, refuse, type Context, type Decision } from './decision';
import { evolve } from './evolve';
import { brokenInvariant } from './invariants';
import { describeStep, nameOf, OTHER_INSTALLATION } from './names';
import { policyNow, retry } from './request-revision';
import { formatRolloutId } from './rollout-id';
import { revisionOf, type Rollout } from './state';

type Request = Exclude<Command, { type: 'readObject' | 'followRun' }>;

/** Every command has a result in every state, and every result but "no such rollout" is an event. */
export function decide(state: Rollout | undefined, command: Command, context: Context): Decision {
  if (command.type === 'readObject') {
    const events = readObject(state, command.object, context, decide);
    return events.length > 0 ? accept('the object is read', events) : ignore('it has no news');
  }
  if (command.type === 'followRun')
    return state
      ? followRun(state, command, context)
      : refuse('not-found', 'there is no such rollout');
  const { outcome, events } = unlessInconsistent(state, respond(state, command, context), context);
  if (outcome.result === 'accepted' || !state) return { outcome, events };
  const image = 'offer' in command ? command.offer.image : 'image' in command && command.image;
  const note = { command: command.type, message: outcome.message, ...(image && { image }) };
  if (outcome.result === 'unchanged')
    return { outcome, events: [{ type: 'CommandIgnored', ...note }] };
  return { outcome, events: [{ type: 'CommandRefused', code: outcome.code, ...note }] };
}

function unlessInconsistent(
  state: Rollout | undefined,
  decision: Decision,
  { now }: Context,
): Decision {
  const after = decision.events.reduce((before, event) => evolve(before, event, now), state);
  const broken = after && after !== state && brokenInvariant(after);
  return broken
    ? refuse('conflict', `it would leave the rollout inconsistent: ${broken}`)
    : decision;
}

function respond(state: Rollout | undefined, command: Request, context: Context): Decision {
  const outdated =
    changedSince(state, 'goalVersion', context.ifVersion) ??
    changedSince(state, 'requestVersion', context.ifRequestVersion);
  if (outdated) return outdated;
  if (state?.claim === 'refused' && !context.isSynced)
    return refuse('conflict', OTHER_INSTALLATION);
  const objection = state && !context.isSynced && ownersObjection(state, command.type);
  if (objection) return refuse('conflict', objection);
  if (command.type === 'apply') return apply(state, command.spec, context);
  if (!state || state.standing === 'removed') {
    return refuse('not-found', `there is no rollout ${formatRolloutId(context.id)}`);
  }
  // Its pods go on serving, so it still scales. The others only help the removal along.
  if (
    state.standing === 'removing' &&
    !['scale', 'attest', 'remove', 'unfreeze'].includes(command.type)
  ) {
    return refuse('conflict', 'the rollout is being removed; apply it again to keep it');
  }
  // These say which revision is wanted. A promotion does not: nobody knows what it would approve.
  const endsHold = ['setImage', 'undo', 'rollback', 'retry', 'abort'].includes(command.type);
  // With no wiring known, lifting the hold would take away pods that a route still relies on.
  if (endsHold && state.config.isPlaceholder)
    return refuse(
      'conflict',
      'its Rollout object has never been valid, so only its replicas can rise',
    );
  const decision = direct(state, command, context);
  if (state.standing !== 'awaitingRecovery' || !endsHold || decision.outcome.result === 'refused') {
    return decision;
  }
  const message = decision.events.length > 0 ? decision.outcome.message : 'the hold is lifted';
  return accept(message, [{ type: 'HoldLifted' }, ...decision.events]);
}

function changedSince(
  state: Rollout | undefined,
  lastChange: 'goalVersion' | 'requestVersion',
  seen: number | undefined,
): Decision | undefined {
  if (seen === undefined || (state && seen >= state[lastChange] && seen <= state.version))
    return undefined;
  return refuse('changed', `the rollout has changed since version ${seen}`);
}

function direct(
  state: Rollout,
  command: Exclude<Request, { type: 'apply' }>,
  context: Context,
): Decision {
  const { now } = context;
  const policy = policyNow(state, context);
  switch (command.type) {
    case 'setImage': {
      const decision = setImage(state, command, policy);
      return command.override ? withOverride(state, decision, context) : decision;
    }
    case 'offerImage':
      return offerImage(state, command, policy);
    case 'declineImage':
      return ignore(command.message);
    case 'scale':
      return command.replicas === state.replicas
        ? ignore(`it already has ${count(state.replicas, 'replica')}`)
        : accept(`scaling to ${command.replicas}`, [
            { type: 'ReplicasSet', replicas: command.replicas },
          ]);
    case 'promote':
    case 'promoteFull':
      return (
        mistaken(state, command.revision, 'promote') ??
        unlessHeld(state, (command.type === 'promote' ? promote : promoteFull)(state), context)
      );
    case 'pause':
      return mistaken(state, command.revision, 'pause') ?? pause(state);
    case 'resume':
      return resume(state);
    case 'abort':
      return mistaken(state, command.revision, 'abort') ?? abort(state);
    case 'terminate':
      return terminate(state, command.target);
    case 'retry':
      return state.aborted
        ? accept(`retrying ${nameOf(state, state.aborted.revision)}`, retry(state))
        : (releaseDeclared(state, policy) ?? ignore('no release is aborted'));
    case 'undo':
      return undo(state, command.toRevision, policy);
    case 'rollback':
      return rollback(state, command);
    case 'restart':
      return accept('pods will be replaced', [
        { type: 'RestartRequested', restartAt: now + command.delayMs },
      ]);
    case 'remove':
      return remove(state);
    case 'freeze': {
      const { reason, until } = command;
      if (until !== undefined && until <= now)
        return refuse('invalid', 'the freeze would be over already');
      return accept('new releases will wait', [{ type: 'RolloutFrozen', reason, until }]);
    }
    case 'unfreeze':
      return state.freeze
        ? accept('unfrozen', [{ type: 'RolloutUnfrozen' }])
        : ignore('it has no freeze of its own');
    case 'override':
      return override(state, command, context);
    case 'approve':
      return approve(state, command, context);
    case 'attest':
      return attest(command.wait, command.waitingFor);
  }
}

function withOverride(state: Rollout, asked: Decision, context: Context): Decision {
  const after = asked.events.reduce((before, event) => evolve(before, event, context.now), state);
  if (asked.outcome.result === 'refused' || !after.waiting) return asked;
  const { outcome, events } = override(
    after,
    { revision: revisionOf(after, after.waiting.revision).number },
    context,
  );
  return accept(outcome.message, [...asked.events, ...events]);
}

/** A command that names its revision never lands on another. */
function mistaken(state: Rollout, named: number | undefined, verb: string): Decision | undefined {
  const hash = (state.release ?? state.waiting ?? state.aborted)?.revision ?? state.stable;
  if (named === undefined || (hash && revisionOf(state, hash).number === named)) return undefined;
  const current = hash
    ? `${nameOf(state, hash)} is, as revision ${revisionOf(state, hash).number}`
    : 'none is';
  return refuse('conflict', `revision ${named} is not the one to ${verb}: ${current}`);
}

function pause({ paused }: Rollout): Decision {
  return paused ? ignore('it is already paused') : accept('paused', [{ type: 'RolloutPaused' }]);
}

function resume(state: Rollout): Decision {
  const step = currentStep(state);
  const needsApproval =
    doubtOf(state) !== undefined || (step?.kind === 'pause' && step.durationMs === undefined);
  const rest = needsApproval ? '; the release still waits for a promotion' : '';
  return state.paused
    ? accept(`resumed${rest}`, [{ type: 'RolloutResumed' }])
    : ignore(`nobody has paused it${rest}`);
}

function promote(state: Rollout): Decision {
  const { release, paused } = state;
  const step = currentStep(state);
  const events: RolloutEvent[] = paused ? [{ type: 'RolloutResumed' }] : [];
  const doubted = inconclusiveRun(state.runs);
  if (release && doubted) {
    events.push({ type: 'AnalysisOverruled', run: doubted.run });
    if (doubted.slot !== 'background' && doubted.slot !== 'postPromotion')
      events.push({ type: 'StepCompleted', index: release.step, skipped: true });
    return accept('moving on from an inconclusive analysis', events);
  }
  // Blue-green has no steps for its users to skip, so an early promotion must not cost it its analysis.
  const isGuarded = state.config.wiring.kind === 'blueGreen' && step?.kind === 'analysis';
  if (isGuarded && !paused)
    return refuse('conflict', 'its analysis is running; promote --full skips it');
  const next = release?.steps[release.step + 1];
  if (release && next && isJudging(next) && !paused && isOnlySettling(state)) {
    return accept(`moving on from ${describeStep(next)}`, [
      { type: 'StepCompleted', index: release.step, skipped: false },
      { type: 'StepCompleted', index: release.step + 1, skipped: next.kind !== 'pause' },
    ]);
  }
  if (release && step && (step.kind === 'pause' || release.blocked || !paused)) {
    events.push({ type: 'StepCompleted', index: release.step, skipped: step.kind !== 'pause' });
    return accept(`moving on from ${describeStep(step)}`, events);
  }
  if (paused) return accept('resumed', events);
  if (state.aborted) return refuse('conflict', 'the release is aborted; retry it first');
  return ignore(
    state.waiting && !release ? 'the release has not started yet' : 'no step is left to promote',
  );
}

/** Whoever sees a step's traffic takes it for done, and means their promotion for what follows it. */
function isOnlySettling(state: Rollout): boolean {
  const step = currentStep(state);
  const { wiring, traffic, home } = state.intent;
  if (step?.kind !== 'setWeight' || wiring?.kind !== 'routed' || !traffic) return false;
  const goesByTime = wiring.routers.some((router) => !traitsOf(router).hasReadBack);
  const isOut =
    traffic.stage.name === 'verified' || (traffic.stage.name === 'written' && goesByTime);
  return isOut && step.weight > 0 && traffic.split.weights[otherLane(home)] === step.weight;
}

function promoteFull(state: Rollout): Decision {
  const revision = (state.release ?? state.waiting ?? state.aborted)?.revision;
  const resumed: RolloutEvent[] = state.paused ? [{ type: 'RolloutResumed' }] : [];
  if (!revision)
    return state.paused ? accept('resumed', resumed) : ignore('no release is in flight');
  const aside = state.aborted ? ', which was aborted,' : '';
  return accept(`promoting ${nameOf(state, revision)}${aside} without its remaining steps`, [
    ...resumed,
    ...retry(state),
    { type: 'FullPromotionRequested', revision },
  ]);
}

function abort(state: Rollout): Decision {
  const revision = (state.release ?? state.waiting)?.revision;
  if (!revision) return ignore('no release is in flight');
  if (!state.stable) return refuse('conflict', 'a first release has nothing to go back to');
  return accept(`aborting ${nameOf(state, revision)}`, [
    { type: 'ReleaseAborted', revision, reason: 'it was aborted on request' },
  ]);
}

function attest(wait: string, waitingFor: string | undefined): Decision {
  if (wait === waitingFor)
    return accept('your word stands in for AWS until the next step', [
      { type: 'WaitAttested', wait },
    ]);
  return refuse(
    'conflict',
    waitingFor ? `it is waiting for "${waitingFor}"` : 'it is not known to be waiting',
  );
}

function remove(state: Rollout): Decision {
  if (state.standing === 'removing') return ignore('it is already being removed');
  const { waiting, release, stable } = state;
  const events: RolloutEvent[] = [];
  if (waiting) events.push({ type: 'RevisionDropped', revision: waiting.revision });
  if (release && stable) {
    events.push({
      type: 'ReleaseAborted',
      revision: release.revision,
      reason: 'the rollout was removed',
    });
  }
  return accept('its pods will keep serving', [...events, { type: 'RemovalRequested' }]);
}
