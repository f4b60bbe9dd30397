// A whole spec, as the changes that it makes.
import type { Config } from '../events/config';
import type { RolloutEvent } from '../events/events';
import { withArgumentValues } from '../spec/argument-values';
import type { RolloutSpec } from '../spec/spec';
import { same } from '../support/fingerprint';
import { rejected } from './decide-revision';
import { accept, ignore, refuse, type Context, type Decision } from './decision';
import { evolve } from './evolve';
import { gatesOf } from './gates-ahead';
import { policyNow, requestRevision, retry } from './request-revision';
import type { Rollout } from './state';

export function apply(before: Rollout | undefined, spec: RolloutSpec, context: Context): Decision {
  const { id, now } = context;
  const config = configOf(spec);
  const { selector } = before?.config ?? {};
  if (selector && config.selector && !same(selector, config.selector)) {
    return refuse('invalid', 'spec.selector cannot be changed');
  }
  const applied = { type: 'SpecApplied', id, config } as const;
  const state = evolve(before, applied, now);
  const requested =
    spec.workload.kind === 'inline'
      ? requestRevision(state, spec.workload.template, policyNow(state, context))
      : [];
  if (requested === 'rejected') return rejected(state);
  const events: RolloutEvent[] = [];
  if (before?.standing !== 'managed' || !same(before.config, config)) events.push(applied);
  const isNew = !before || before.standing === 'removed';
  // Its object left it at any moment, and another controller may have moved the traffic since.
  if (isNew && state.isDisowned && state.intent.wiring) events.push({ type: 'WiringReleased' });
  if (spec.replicas !== undefined && spec.replicas !== state.replicas) {
    events.push({ type: 'ReplicasSet', replicas: spec.replicas });
  }
  const paused = spec.paused ?? (isNew || before.config.pauses ? false : state.paused);
  if (paused !== state.paused) {
    events.push({ type: paused ? 'RolloutPaused' : 'RolloutResumed' });
  }
  if (spec.restartAt !== undefined && spec.restartAt > (state.restartAt ?? 0)) {
    events.push({ type: 'RestartRequested', restartAt: spec.restartAt });
  }
  events.push(...requested);
  if (before && requested.length === 0) events.push(...startOver(before, config, context));
  if (events.length === 0) return ignore('unchanged');
  return accept(isNew ? 'created' : 'configured', events);
}

export function configOf({
  workload,
  wiring,
  steps,
  analyses,
  settings,
  paused,
}: RolloutSpec): Config {
  const config = {
    selector: workload.selector,
    wiring,
    steps,
    analyses,
    settings,
    pauses: paused || undefined,
  };
  if (workload.kind === 'inline') return config;
  const { source, name, scaleDown } = workload;
  return { ...config, workloadRef: { source, name, scaleDown } };
}

/** New steps for the same revision begin at the first of them, and clear an abort, as in Argo. */
function startOver(state: Rollout, applied: Config, { gates }: Context): readonly RolloutEvent[] {
  const { release, stable, waiting, standing } = state;
  const { steps, analyses = {} } = applied;
  // Neither the values that a checkpoint has left out nor a backup's old steps are a user's edit.
  const config = withArgumentValues(state.config, applied);
  if (waiting || standing === 'awaitingRecovery') return [];
  if (same(config.steps, steps)) {
    return release?.analyses && !same(config.analyses ?? {}, analyses)
      ? [{ type: 'AnalysesChanged', analyses }]
      : [];
  }
  if (!release || !stable) return retry(state);
  const { revision } = release;
  // With no step left for a gate to stand before, the release has to come to its gates afresh.
  if (
    steps.length === 0 &&
    gatesOf({ ...state, config: applied }, gates).some(({ before }) => before)
  )
    return [
      { type: 'ReleaseSuperseded', revision },
      { type: 'RetryRequested', revision },
    ];
  return [{ type: 'ReleaseStarted', revision, steps, analyses }];
}
