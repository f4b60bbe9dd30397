import { inconclusiveRun } from './analysis';
import type { Command, Outcome, RefusalCode } from './commands';
import type { RolloutEvent } from './events';
import { evolve } from './evolve';
import { same } from './fingerprint';
import { requestRevision } from './request-revision';
import { currentStep, revisionOf, type Config, type Rollout } from './rollout';
import { formatRolloutId, type RolloutId } from './rollout-id';
import type { Container, PodTemplate, RolloutSpec } from './spec';
import { count, describeStep, nameOf, tagOf } from './words';

export interface Decision {
  readonly outcome: Outcome;
  readonly events: readonly RolloutEvent[];
}

export interface Context {
  readonly id: RolloutId;
  readonly now: number;
}

/** Every command has a result in every state, and every result but "no such rollout" is an event. */
export function decide(state: Rollout | undefined, command: Command, context: Context): Decision {
  const { outcome, events } = respond(state, command, context);
  if (outcome.result === 'accepted' || !state) return { outcome, events };
  const note = { command: command.type, message: outcome.message };
  if (outcome.result === 'unchanged')
    return { outcome, events: [{ type: 'CommandIgnored', ...note }] };
  return { outcome, events: [{ type: 'CommandRefused', code: outcome.code, ...note }] };
}

function respond(state: Rollout | undefined, command: Command, context: Context): Decision {
  if (command.type === 'apply') return apply(state, command.spec, context);
  if (!state || state.standing === 'removed') {
    return refuse('not-found', `there is no rollout ${formatRolloutId(context.id)}`);
  }
  if (state.standing === 'removing' && !['scale', 'attest', 'remove'].includes(command.type)) {
    return refuse('conflict', 'the rollout is being removed; apply it again to keep it');
  }
  const decision = direct(state, command, context.now);
  const givesDirection = ['setImage', 'undo', 'retry', 'abort'].includes(command.type);
  if (state.standing !== 'held' || !givesDirection || decision.outcome.result === 'refused') {
    return decision;
  }
  const message = decision.events.length > 0 ? decision.outcome.message : 'the hold is lifted';
  return accept(message, [{ type: 'HoldLifted' }, ...decision.events]);
}

function direct(
  state: Rollout,
  command: Exclude<Command, { type: 'apply' }>,
  now: number,
): Decision {
  switch (command.type) {
    case 'setImage':
      return setImage(state, command.container, command.image);
    case 'scale':
      return command.replicas === state.replicas
        ? ignore(`it already has ${count(state.replicas, 'replica')}`)
        : accept(`scaling to ${command.replicas}`, [
            { type: 'ReplicasSet', replicas: command.replicas },
          ]);
    case 'promote':
      return promote(state);
    case 'promoteFull':
      return promoteFull(state);
    case 'pause':
      return state.paused
        ? ignore('it is already paused')
        : accept('paused', [{ type: 'RolloutPaused' }]);
    case 'abort':
      return abort(state);
    case 'retry':
      return state.aborted
        ? accept(`retrying ${nameOf(state, state.aborted.revision)}`, retry(state))
        : ignore('no release is aborted');
    case 'undo':
      return undo(state, command.toRevision);
    case 'restart':
      return accept('pods will be replaced', [
        { type: 'RestartRequested', restartAt: now + command.delayMs },
      ]);
    case 'remove':
      return remove(state);
    case 'attest':
      return accept('your word stands in for AWS until the next step', [{ type: 'WaitAttested' }]);
  }
}

function apply(before: Rollout | undefined, spec: RolloutSpec, { id, now }: Context): Decision {
  const config = configOf(spec);
  const { selector } = before?.config ?? {};
  if (selector && config.selector && !same(selector, config.selector)) {
    return refuse('invalid', 'spec.selector cannot be changed');
  }
  const applied = { type: 'SpecApplied', id, config } as const;
  const state = evolve(before, applied, now);
  const requested =
    spec.workload.kind === 'inline'
      ? requestRevision(state, spec.workload.template, config.settings.onNewRevision)
      : [];
  if (requested === 'rejected') return rejected(state);
  const events: RolloutEvent[] = [];
  if (before?.standing !== 'managed' || !same(before.config, config)) events.push(applied);
  if (spec.replicas !== undefined && spec.replicas !== state.replicas) {
    events.push({ type: 'ReplicasSet', replicas: spec.replicas });
  }
  if (spec.paused !== undefined && spec.paused !== state.paused) {
    events.push({ type: spec.paused ? 'RolloutPaused' : 'RolloutResumed' });
  }
  if (spec.restartAt !== undefined && spec.restartAt > (state.restartAt ?? 0)) {
    events.push({ type: 'RestartRequested', restartAt: spec.restartAt });
  }
  events.push(...requested);
  if (before && requested.length === 0) events.push(...startOver(before, config));
  if (events.length === 0) return ignore('unchanged');
  return accept(before && before.standing !== 'removed' ? 'configured' : 'created', events);
}

function configOf({ workload, wiring, steps, analyses, settings }: RolloutSpec): Config {
  const { selector } = workload;
  if (workload.kind === 'inline') return { selector, wiring, steps, analyses, settings };
  const { source, name, scaleDown } = workload;
  return { selector, workloadRef: { source, name, scaleDown }, wiring, steps, analyses, settings };
}

/** New steps for the same revision begin at the first of them, and clear an abort, as in Argo. */
function startOver(state: Rollout, { steps, analyses }: Config): readonly RolloutEvent[] {
  const { release, stable, waiting } = state;
  if (same(state.config.steps, steps) || waiting) return [];
  if (release && stable)
    return [{ type: 'ReleaseStarted', revision: release.revision, steps, analyses }];
  return retry(state);
}

function setImage(state: Rollout, container: string, image: string): Decision {
  if (!state.requested) return refuse('conflict', 'the rollout has no pod template yet');
  const { template } = revisionOf(state, state.requested);
  const { containers, initContainers } = template.spec;
  const names = [...containers, ...(initContainers ?? [])].map(({ name }) => name);
  if (container !== '*' && !names.includes(container)) {
    return refuse('invalid', `there is no container "${container}"; it has ${names.join(', ')}`);
  }
  const update = (each: Container): Container =>
    container === '*' || each.name === container ? { ...each, image } : each;
  const spec = {
    ...template.spec,
    containers: containers.map(update),
    ...(initContainers && { initContainers: initContainers.map(update) }),
  };
  return request(state, { ...template, spec });
}

function undo(state: Rollout, toRevision: number | undefined): Decision {
  const newestFirst = Object.values(state.revisions).sort((a, b) => b.number - a.number);
  const target = toRevision
    ? newestFirst.find(({ number }) => number === toRevision)
    : newestFirst[1];
  if (target) return request(state, target.template);
  const known = newestFirst.map(({ number }) => number).join(', ');
  return toRevision
    ? refuse('invalid', `there is no revision ${toRevision}; it has ${known}`)
    : refuse('conflict', 'there is no earlier revision to go back to');
}

function request(state: Rollout, template: PodTemplate): Decision {
  const events = requestRevision(state, template, state.config.settings.onNewRevision);
  if (events === 'rejected') return rejected(state);
  if (events.length > 0) return accept(`${tagOf(template)} is recorded`, events);
  const hint = state.aborted ? ', and was aborted; retry releases it again' : '';
  return ignore(`${tagOf(template)} is already the requested revision${hint}`);
}

function rejected(state: Rollout): Decision {
  const running = nameOf(state, state.release?.revision ?? '');
  return refuse('conflict', `${running} is being released, and sluice/on-new-revision is "reject"`);
}

function promote(state: Rollout): Decision {
  const { release, paused } = state;
  const step = currentStep(state);
  const events: RolloutEvent[] = paused ? [{ type: 'RolloutResumed' }] : [];
  const doubted = inconclusiveRun(state.runs);
  if (release && doubted) {
    events.push({ type: 'AnalysisOverruled', run: doubted.run });
    if (doubted.slot === 'step')
      events.push({ type: 'StepCompleted', index: release.step, skipped: true });
    return accept('moving on from an inconclusive analysis', events);
  }
  // Blue-green has no steps for its users to skip, so an early promotion must not cost it its analysis.
  const isGuarded = state.config.wiring.kind === 'blueGreen' && step?.kind === 'analysis';
  if (isGuarded && !paused)
    return refuse('conflict', 'its analysis is running; promote --full skips it');
  if (release && step && (step.kind === 'pause' || !paused)) {
    events.push({ type: 'StepCompleted', index: release.step, skipped: step.kind !== 'pause' });
    return accept(`moving on from ${describeStep(step)}`, events);
  }
  if (paused) return accept('resumed', events);
  if (state.aborted) return refuse('conflict', 'the release is aborted; retry it first');
  return ignore(
    state.waiting && !release ? 'the release has not started yet' : 'no step is left to promote',
  );
}

function promoteFull(state: Rollout): Decision {
  const revision = (state.release ?? state.waiting ?? state.aborted)?.revision;
  const resumed: RolloutEvent[] = state.paused ? [{ type: 'RolloutResumed' }] : [];
  if (!revision)
    return state.paused ? accept('resumed', resumed) : ignore('no release is in flight');
  return accept(`promoting ${nameOf(state, revision)} without its remaining steps`, [
    ...resumed,
    ...retry(state),
    { type: 'FullPromotionRequested', revision },
  ]);
}

function retry({ aborted }: Rollout): readonly RolloutEvent[] {
  return aborted ? [{ type: 'RetryRequested', revision: aborted.revision }] : [];
}

function abort(state: Rollout): Decision {
  const revision = (state.release ?? state.waiting)?.revision;
  if (!revision) return ignore('no release is in flight');
  if (!state.stable) return refuse('conflict', 'a first release has nothing to go back to');
  return accept(`aborting ${nameOf(state, revision)}`, [
    { type: 'ReleaseAborted', revision, reason: 'it was aborted on request' },
  ]);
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

function accept(message: string, events: readonly RolloutEvent[]): Decision {
  return { outcome: { result: 'accepted', message }, events };
}

function ignore(message: string): Decision {
  return { outcome: { result: 'unchanged', message }, events: [] };
}

function refuse(code: RefusalCode, message: string): Decision {
  return { outcome: { result: 'refused', code, message }, events: [] };
}
