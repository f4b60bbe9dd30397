// Starts an experiment, judges it, and clears it away. Its pods and weights are in the goal
// (strategies/experiment-goal.ts), so the usual steps move them under the usual rules.

import { kindOf, type Run, wouldPass } from '../analysis/runs';
import type { ExperimentStep, ExperimentTemplate } from '../events/config';
import type { RolloutEvent } from '../events/events';
import type { ExperimentGroup, Hash, Verdict } from '../events/values';
import { type Experiment, isOver } from '../release/experiment';
import type { Release } from '../release/lifecycle';
import { experimentInForce } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { revisionOf, type Rollout, sizeOf, wiringOf } from '../rollout/state';
import { describeReadiness } from '../safety/capacity';
import { cannotFill, isDead, missingPods } from '../safety/fallback';
import { isEmpty, isSteady } from '../safety/fencing';
import { isService } from '../spec/layout';
import { totalOf } from '../spec/split';
import { hasItsService, isLetGo, keptUntil, podsOfGroup } from '../strategies/experiment-goal';
import type { PlanContext } from '../strategies/goal';
import { fingerprint } from '../support/fingerprint';
import { duration } from '../support/words';
import { degraded, type Move, type Moves, record, wait } from '../world/moves';
import { livePods, membersOf, readyPods, type View } from '../world/view';
import { startRun } from './analyse';
import { withExperimentValues } from './analysis-args';
import { DEFINITION_GRACE_MS } from './tend-runs';

/** Returns true while the step waits for the cluster, so that the progress deadline applies. */
export function* advanceExperiment(
  ctx: PlanContext,
  release: Release,
  step: ExperimentStep,
  { isInPlace, mayEnd }: Readonly<Record<'isInPlace' | 'mayEnd', boolean>>,
): Moves<boolean> {
  const { state, goal, now } = ctx;
  const { experiment } = state;
  const name = nameOf(state, release.revision);
  if (!experiment || isOver(experiment)) {
    // The last one keeps its weights for as long as the stable revision lacks pods, and so would never go.
    const isLastKept = totalOf(goal.experiment) > 0 && missingPods(ctx, goal.stable) > 0;
    if (isDead(ctx, goal.stable) || cannotFill(ctx, goal.stable) || isLastKept)
      yield record(blocked('the stable revision is short of pods'));
    if (experiment)
      yield wait('scale-down', `holding ${name}`, 'the last experiment has yet to go');
    else if (isInPlace) yield record(started(ctx, release, step));
    return true;
  }
  const { runningAt } = experiment;
  if (runningAt === undefined) {
    if (isInPlace && experiment.groups.every((group) => isServing(ctx, group)))
      yield record({ type: 'ExperimentRunning' });
    return true;
  }

  for (const analysis of step.analyses) {
    const slot = `experiment:${analysis.name}` as const;
    if (state.runs[slot]) continue;
    const args = withExperimentValues(analysis.args, experiment, runningAt, step.durationMs);
    const starting = startRun(
      ctx,
      release,
      slot,
      { ...analysis, args },
      !analysis.requiredForCompletion,
    );
    yield* endIfHeld(ctx, starting, runningAt + DEFINITION_GRACE_MS);
  }
  const runs = step.analyses.map(({ name, requiredForCompletion }) => ({
    run: state.runs[`experiment:${name}`],
    requiredForCompletion,
  }));
  const hasPassed = (run: Run | undefined): boolean => run?.ended?.verdict === 'Successful';
  const required = runs.filter(({ requiredForCompletion }) => requiredForCompletion);
  const until = runningAt + (step.durationMs ?? Infinity);
  // As in Argo, analyses that are required decide when it ends, and the duration only if there is none.
  if (required.length === 0 && now < until) {
    const reason =
      step.durationMs === undefined
        ? 'it has no duration, and runs until a promotion'
        : `it lasts ${duration(step.durationMs)}`;
    yield wait('analysis', `experimenting on ${name}`, reason, until);
    return false;
  }
  // Passing needs evidence, so it cannot outrun the others either.
  const isPassed = runs.every(
    ({ run, requiredForCompletion }) =>
      hasPassed(run) || (!requiredForCompletion && run && !run.ended && wouldPass(run)),
  );
  if (isPassed && mayEnd) {
    const reason = required.length > 0 ? 'its analyses have passed' : 'it has run for its duration';
    yield record(...ended(state, 'Successful', reason), {
      type: 'StepCompleted',
      index: release.step,
      skipped: false,
    });
  }
  return false;
}

/** Pods that nothing judges must not keep live requests for as long as an analysis cannot start. */
function* endIfHeld({ state, now }: View, starting: Moves, deadline: number): Moves {
  for (const move of starting) {
    if ('wait' in move && now >= deadline) {
      const cause = `an analysis cannot start: ${move.wait.reason}`;
      yield record(...ended(state, 'Error', cause), blocked(cause));
    }
    yield move;
  }
  if (now < deadline) yield { wakeAt: deadline };
}

/** Rule 7: a failing stable revision must not have its own fix aborted, nor let it pass unjudged. */
function blocked(cause: string): RolloutEvent {
  return { type: 'ExperimentBlocked', reason: `its experiment cannot be run, since ${cause}` };
}

function isServing(view: View, group: ExperimentGroup): boolean {
  const { hash, service, weight = 0 } = group;
  const pods = podsOfGroup(view, group);
  const written = view.state.intent.traffic?.split.experiment?.weights[service ?? ''] ?? 0;
  return (
    (!service || hasItsService(view, group)) &&
    isSteady(view, hash) &&
    readyPods(view, hash).length >= pods &&
    (pods === 0 || written === weight)
  );
}

function started(
  { state, goal, now }: PlanContext,
  release: Release,
  step: ExperimentStep,
): RolloutEvent {
  const { revision } = release;
  // A retry runs the same step of the same revision again, and its objects need names of their own.
  const unique = (part: string): Hash => fingerprint([state.id, state.version, now, part]);
  const groupOf = (template: ExperimentTemplate): ExperimentGroup => {
    const { name, specRef, replicas, metadata, service, weight } = template;
    const [source, hash] = [specRef === 'stable' ? goal.stable : revision, unique(name)];
    const { metadata: own, spec } = revisionOf(state, source).template;
    const labels = { ...own.labels, ...metadata?.labels };
    const annotations = { ...own.annotations, ...metadata?.annotations };
    const selector = template.selector ?? state.config.selector ?? state.followed?.selector;
    const replicaSet = dnsLabelOf(`${state.id.name}-${name}`, hash);
    return {
      name,
      hash,
      source,
      template: { metadata: { labels, annotations }, spec },
      selector: { ...selector, matchLabels: { ...selector?.matchLabels, ...metadata?.labels } },
      replicaSet,
      replicas,
      service: service && (service.name ?? replicaSet),
      weight,
    };
  };
  const suffix = [
    revision,
    revisionOf(state, revision).number,
    release.step,
    unique('').slice(0, 4),
  ];
  return {
    type: 'ExperimentStarted',
    name: dnsLabelOf(state.id.name, suffix.join('-')),
    revision,
    step: release.step,
    lane: state.intent.home,
    // With no router, a pod has requests for as long as it is there.
    scaleDownDelayMs: wiringOf(state).kind === 'routed' ? step.scaleDownDelayMs : 0,
    groups: step.templates.map(groupOf),
  };
}

/** A Service's name begins with a letter, has no dot, and has 63 characters at most. */
function dnsLabelOf(stem: string, suffix: string): string {
  const plain = stem.replaceAll('.', '-').replace(/^\d/, 'x$&');
  return `${plain.slice(0, 62 - suffix.length)}-${suffix}`;
}

/** The runs that are still going end with it. */
function ended(
  state: Rollout,
  verdict: Verdict | 'Cancelled',
  reason: string,
): readonly RolloutEvent[] {
  const stopped = runsOf(state)
    .filter((run) => !run.ended)
    .map(({ run }) => ({
      type: 'AnalysisEnded' as const,
      run,
      verdict: verdict === 'Successful' ? verdict : ('Cancelled' as const),
      reason: 'its experiment has ended',
    }));
  return [...stopped, { type: 'ExperimentEnded', verdict, reason }];
}

function runsOf({ runs }: Rollout): readonly Run[] {
  return Object.values(runs).filter(({ slot }) => kindOf(slot) === 'experiment');
}

/** What an experiment needs whatever becomes of its release: its Services, its verdict, and its removal. */
export function* tendExperiment(ctx: PlanContext, experiment: Experiment): Moves {
  if (!experiment.ended) yield* judge(ctx, experiment);
  // A Gateway accepts no route that lists a missing Service, even with no weight.
  if (!isOver(experiment) || experimentInForce(ctx.state.intent.traffic))
    yield* createServices(ctx, experiment);
  if (!isOver(experiment)) return;
  if (isLetGo(ctx, experiment)) return yield* remove(ctx, experiment);
  if (totalOf(ctx.goal.split?.experiment) > 0) {
    const reason = `${nameOf(ctx.state, ctx.goal.stable)} has too few pods to take its requests back; mend those, scale down or release a fix`;
    yield wait('traffic-shift', 'ending the experiment', reason);
  }
  const until = keptUntil(experiment);
  if (ctx.now < until)
    yield wait(
      'scale-down',
      "keeping the experiment's pods",
      `its delay ends in ${duration(until - ctx.now)}`,
      until,
    );
}

function* judge(view: View, experiment: Experiment): Moves {
  const { state, now } = view;
  const setback = runsOf(state)
    .flatMap(({ ended }) => ended ?? [])
    .find(({ verdict }) => verdict !== 'Successful' && verdict !== 'Cancelled');
  // The run's own verdict has aborted the release, or paused it.
  if (setback)
    yield record(
      ...ended(state, setback.verdict, `an analysis was ${setback.verdict.toLowerCase()}`),
    );
  if (experiment.abandoned)
    yield record(...ended(state, 'Cancelled', 'its step or its release is over'));
  const unfit = view.seen.whyNoExperiment;
  if (unfit) yield record(...ended(state, 'Inconclusive', unfit), blocked(unfit));
  const deadline = experiment.startedAt + state.config.settings.progressDeadlineMs;
  const isPending = experiment.runningAt === undefined;
  if (isPending && now < deadline) yield { wakeAt: deadline };
  const failed = experiment.groups.filter(({ hash }) => {
    const isLate =
      isPending && now >= deadline && readyPods(view, hash).length < sizeOf(state, hash);
    // Pods that are refused, as by a quota, may yet be let in.
    return isLate || (isDead(view, hash) && livePods(view, hash).length > 0);
  });
  const { revision } = experiment;
  const group = failed.find(({ source }) => source === revision) ?? failed[0];
  if (!group) return;
  const { hash, source } = group;
  const readiness = describeReadiness(
    view,
    hash,
    readyPods(view, hash).length,
    sizeOf(state, hash),
  );
  if (source !== revision)
    yield record(...ended(state, 'Inconclusive', readiness), blocked(`it has ${readiness}`));
  const reason = `its experiment has failed, with ${readiness}`;
  yield record(...ended(state, 'Failed', reason), { type: 'ReleaseAborted', revision, reason });
}

function* createServices(ctx: PlanContext, { groups, lane }: Experiment): Moves {
  // The routes send to it on the port that they use for a lane, or for the Service of its subsets.
  const [member] = [...membersOf(ctx, lane), ...membersOf(ctx, 'active')];
  const backend = member?.backend ?? '';
  const like = isService(backend) ? member?.backend : ctx.seen.selectors[backend]?.service;
  for (const group of groups.filter((each) => each.service && !hasItsService(ctx, each))) {
    const { service = '' } = group;
    const found = ctx.seen.services[service];
    if (!found) yield { effect: { kind: 'createService', group, like } };
    // A worker that had stalled has made it for an earlier experiment.
    else if (found.isForExperiment) yield deletion(service);
    else
      yield degraded(
        'starting the experiment',
        `Service ${service} exists already; give the template's Service another name`,
      );
  }
}

function deletion(service: string): Move {
  return { effect: { kind: 'deleteService', service } };
}

function* remove(view: View, { groups }: Experiment): Moves {
  const { state, seen } = view;
  const served = groups.filter((group) => hasItsService(view, group));
  for (const { service = '' } of served) yield deletion(service);
  if (served.length > 0 || !groups.every(({ hash }) => isEmpty(view, hash))) return;
  // Under a Rollout object they stay, empty, for as long as the Experiment object does.
  const left = state.owner ? [] : groups.filter(({ hash }) => seen.replicaSets[hash]);
  for (const { hash } of left) yield { effect: { kind: 'deleteReplicaSet', revision: hash } };
  if (left.length === 0) yield record({ type: 'ExperimentRemoved' });
}
