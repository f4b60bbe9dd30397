// The status that Argo CD's health check, the kubectl plugin and the scale subresource read.
import {
  anchorOf,
  inconclusiveRun,
  lanesOf,
  otherLane,
  revisionOn,
  same,
  shareOf,
  wiringOf,
  type LabelSelector,
  type Rollout,
  type RolloutStatus,
  type Signals,
} from '@sluice/domain';
import { HASH_LABEL } from '@sluice/kubernetes';
import { timestamp } from './analysis-objects/argo-object';
import type { RunPointers } from './analysis-objects/run-pointers';
import { DATABASE_AVAILABLE, statusIn, writeMark, type RolloutObject } from './rollout-object';
import { SURPLUS_LABEL } from './surplus-pods';

type Fields = Readonly<Record<string, unknown>>;

interface Condition {
  readonly type: string;
  readonly holds: boolean;
  readonly reason: string;
  readonly message: string;
}

export const WORKLOAD_GENERATION = 'rollout.argoproj.io/workload-generation';

/** The whole status, for a rollout that the object owns. */
export function objectStatus(
  object: RolloutObject,
  state: Rollout,
  status: RolloutStatus,
  now: number,
  counted: number | undefined,
  pointers: RunPointers,
): Fields {
  const { release, aborted, stable, requested, revisions, restartAt } = state;
  const current = release?.revision ?? requested;
  const pause = pauseOf(state);
  const signals = signalsOf(state, pause !== undefined);
  const isRestarted = restartAt && restartAt <= now && status.phase === 'Healthy';
  const before = statusIn(object);
  return {
    observedGeneration: String(object.metadata.generation),
    workloadObservedGeneration: object.metadata.annotations?.[WORKLOAD_GENERATION],
    phase: status.phase,
    message: (isJustPaused(status) && pauseMessage(state)) || statusMessage(status),
    conditions: dated(object, conditionsOf(object, state, status), now),
    currentPodHash: current,
    stableRS: stable,
    currentStepHash: writeMark(state.version, signals),
    currentStepIndex: status.strategy === 'canary' ? signals.step : undefined,
    abort: aborted && true,
    abortedAt:
      aborted &&
      (before['abortedAt'] ?? timestamp(revisions[aborted.revision]?.retired?.at ?? now)),
    controllerPause: pause && true,
    pauseConditions: pause && [pause],
    restartedAt: isRestarted ? timestamp(restartAt) : before['restartedAt'],
    ...countsOf(state, status, current, counted),
    canary: { ...canaryOf(state), ...pointers.canary },
    blueGreen: { ...blueGreenOf(state), ...pointers.blueGreen },
  };
}

/** For one that cannot be served. The rest stays, since it may be Argo's record of what runs. */
export function faultStatus(object: RolloutObject, message: string, now: number): Fields {
  const fault = { type: 'InvalidSpec', holds: true, reason: 'InvalidSpec', message };
  return {
    ...(object.status as Fields | undefined),
    observedGeneration: String(object.metadata.generation),
    phase: 'Degraded',
    message: `InvalidSpec: ${message}`,
    conditions: dated(object, [fault], now),
  };
}

const OFFLINE = {
  type: DATABASE_AVAILABLE,
  holds: false,
  reason: 'DatabaseAway',
  message: 'Sluice is running without its database: it adds pods and aborts, and all else waits',
};

/** The mark and the signals stay as they are, so that what is patched in meanwhile is read later. */
export function offlineStatus(object: RolloutObject, { aborted }: Rollout, now: number): Fields {
  const { conditions = [], phase } = statusIn(object);
  const others = conditions.filter(({ type }) => type !== OFFLINE.type);
  const headline = aborted && `RolloutAborted: ${aborted.reason}`;
  return {
    ...(object.status as Fields | undefined),
    // Degraded would set off every team's alerts and rollbacks, for a fault that is not theirs.
    phase: aborted ? 'Degraded' : phase === 'Healthy' ? 'Progressing' : phase,
    message: [headline, OFFLINE.message].filter(Boolean).join('; '),
    conditions: [...others, ...dated(object, [OFFLINE], now)],
  };
}

/** Nothing but the pause holds it, so Argo's word for that leaves nothing out. */
function isJustPaused({ phase, wait, toCommit }: RolloutStatus): boolean {
  return phase === 'Paused' && !toCommit && (wait?.step ?? 'pause') === 'pause';
}

function pauseMessage(state: Rollout): string | undefined {
  return state.paused ? 'manually paused' : pauseOf(state)?.reason;
}

/** A wait's message counts the seconds, and a status that did so would never rest. */
function statusMessage({ phase, message, wait, toCommit }: RolloutStatus): string | undefined {
  if (phase === 'Healthy' && !toCommit) return undefined;
  return wait ? message.replace(/ \(\d+ (s|min|h)\)$/, '') : message;
}

function signalsOf(state: Rollout, atPause: boolean): Signals {
  const { release, aborted, waiting, config } = state;
  const isDone = release ? release.step >= release.steps.length : !waiting && !aborted;
  const step = isDone ? config.steps.length : (release?.step ?? 0);
  return { step, atPause, abort: aborted !== undefined, promoteFull: false };
}

export function pauseOf(state: Rollout): { reason: string; startTime: string } | undefined {
  const { release, runs, config } = state;
  if (!release) return undefined;
  const startTime = timestamp(release.stepAt);
  if (inconclusiveRun(runs)) return { reason: 'InconclusiveAnalysisRun', startTime };
  if (release.blocked) return { reason: 'InconclusiveExperiment', startTime };
  const reason = config.wiring.kind === 'blueGreen' ? 'BlueGreenPause' : 'CanaryPauseStep';
  return release.steps[release.step]?.kind === 'pause' ? { reason, startTime } : undefined;
}

type Counts = Fields & Record<'replicas' | 'updatedReplicas' | 'availableReplicas', number>;

export function countsOf(
  state: Rollout,
  status: RolloutStatus,
  current: string | undefined,
  counted: number | undefined,
): Counts {
  const sum = (field: 'current' | 'ready', only?: string): number =>
    status.revisions.reduce(
      (all, { hash, pods }) => all + (hash === (only ?? hash) ? pods[field] : 0),
      0,
    );
  // An autoscaler averages over the pods that get requests, which in blue-green are the active ones.
  const active = status.strategy === 'blueGreen' ? revisionOn(state, 'active') : undefined;
  const selector = state.config.selector ?? state.followed?.selector ?? {};
  return {
    replicas: sum('current'),
    updatedReplicas: sum('current', current ?? ''),
    readyReplicas: sum('ready', active),
    availableReplicas: sum('ready', active),
    HPAReplicas: counted ?? sum('current', active),
    selector: [
      ...termsOf(selector),
      ...(active ? [`${HASH_LABEL}=${active}`] : []),
      ...(counted !== undefined ? [`!${SURPLUS_LABEL}`] : []),
    ].join(),
  };
}

function termsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[] {
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'Exists' || operator === 'DoesNotExist')
      return operator === 'Exists' ? key : `!${key}`;
    return `${key} ${operator.toLowerCase()} (${values.join()})`;
  });
  return [...Object.entries(matchLabels).map((pair) => pair.join('=')), ...expressions];
}

function canaryOf(state: Rollout): Fields {
  const { home, traffic, selections } = state.intent;
  const wiring = wiringOf(state);
  const [router] = wiring.kind === 'routed' ? wiring.routers : [];
  if (wiring.kind !== 'routed' || !router || !traffic) return {};
  const [lanes, spare] = [lanesOf(wiring, router), otherLane(home)];
  const side = (lane: typeof home): Fields => ({
    serviceName: lanes[lane],
    podTemplateHash: anchorOf(selections[lanes[lane]]?.selects),
    weight: Math.round(shareOf(traffic.split.weights, lane) * wiring.maxWeight),
  });
  return {
    stablePingPong: wiring.pingPong && (home === 'a' ? 'pong' : 'ping'),
    weights: {
      stable: side(home),
      canary: side(spare),
      verified: traffic.stage.name === 'verified',
    },
  };
}

function blueGreenOf(state: Rollout): Fields {
  if (wiringOf(state).kind !== 'blueGreen') return {};
  return {
    activeSelector: revisionOn(state, 'active'),
    previewSelector: revisionOn(state, 'preview'),
  };
}

function conditionsOf(object: RolloutObject, state: Rollout, status: RolloutStatus): Condition[] {
  const { aborted, release, stable, requested, replicas, owner } = state;
  const { phase } = status;
  const ready = status.revisions.reduce((sum, { pods }) => sum + pods.ready, 0);
  const is = (type: string, holds: boolean, reason: string, message = reason): Condition => ({
    type,
    holds,
    reason,
    message,
  });
  const failure = aborted ? 'RolloutAborted' : release?.overdue && 'ProgressDeadlineExceeded';
  const progress = {
    Healthy: 'NewReplicaSetAvailable',
    Paused: 'RolloutPaused',
    Progressing: 'ReplicaSetUpdated',
    Degraded: 'Blocked',
  }[phase];
  const invalid = owner?.lastSynced?.invalid;
  const isPaused = phase === 'Paused';
  const hasPaused = isPaused || statusIn(object).conditions?.some(({ type }) => type === 'Paused');
  return [
    is('Available', ready >= replicas, 'AvailableReason', 'whether enough pods are ready'),
    is('Progressing', !failure && phase !== 'Degraded', failure || progress, aborted?.reason),
    ...(hasPaused
      ? [is('Paused', isPaused, 'RolloutPaused', isPaused ? statusMessage(status) : undefined)]
      : []),
    is('Completed', stable !== undefined && stable === requested, 'RolloutCompleted'),
    is('Healthy', phase === 'Healthy', 'RolloutHealthy'),
    ...(invalid ? [is('InvalidSpec', true, 'InvalidSpec', invalid)] : []),
  ];
}

/** A condition keeps its times for as long as it says the same. */
function dated(object: RolloutObject, conditions: readonly Condition[], now: number): Fields[] {
  const { conditions: earlier = [] } = statusIn(object);
  return conditions.map(({ holds, ...condition }) => {
    const said = { ...condition, status: holds ? 'True' : 'False' };
    const before = earlier.find(({ type }) => type === condition.type);
    if (before && same(before, { ...before, ...said })) return before;
    const since = before?.status === said.status ? before.lastTransitionTime : undefined;
    return { ...said, lastUpdateTime: timestamp(now), lastTransitionTime: since ?? timestamp(now) };
  });
}
