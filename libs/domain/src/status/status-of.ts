import { describeGate, keyOf } from '../gates/records';
import { type Experiment } from '../release/experiment';
import { kindOf, type Run, tallyOf } from '../analysis/runs';
import type { Freeze, Hash, Split } from '../events/values';
import { currentStep, doubtOf, isPausedOrInconclusive } from '../release/progress';
import { freezeInForce } from '../rollout/freeze';
import { rollbackTarget } from '../rollout/decide-rollback';
import { containersOf } from '../rollout/images';
import { isWayBack } from '../strategies/rollback-window';
import { whatToCommit } from './git-difference';
import { undoTarget } from '../rollout/history';
import { anchorOf, namesRevision } from '../rollout/intent';
import { describeOverdue, describeStep, nameOf, OTHER_INSTALLATION } from '../rollout/names';
import { type Revision, revisionOf, type Rollout, sizeOf, wiringOf } from '../rollout/state';
import { layoutOf } from '../spec/layout';
import { LANES, laneWeights, percentOn } from '../spec/split';
import { count, duration } from '../support/words';
import {
  type AnalysisStatus,
  type ExperimentStatus,
  type Phase,
  type Report,
  type RevisionStatus,
  type RolloutStatus,
  type Summary,
} from './status';

/** Undefined until a pass has looked at the goal as it is now. */
export function currentReport(state: Rollout, last: Report | undefined): Report | undefined {
  const isCurrent = last && last.version >= state.goalVersion && last.version <= state.version;
  return isCurrent || last?.wait?.step === 'halted' ? last : undefined;
}

export function statusOf(
  state: Rollout,
  lastReport: Report | undefined,
  now: number,
  namespaceFreeze?: Freeze,
): RolloutStatus {
  const report = currentReport(state, lastReport);
  const { phase, headline } = phaseOf(state, report);
  const wait = report?.wait;
  const waiting = wait && `${wait.activity}: ${wait.reason} (${duration(now - wait.since)})`;
  const gates = report?.gates ?? [];
  // The first is the wait itself, unless something else is more telling.
  const gated = gates
    .slice(wait?.step === 'gate' ? 1 : 0)
    .map((gate) => `${describeGate(keyOf(gate))} holds revision ${gate.revision}: ${gate.reason}`);
  const fallback = report ? 'working' : 'waiting for a worker to look at it';
  const requested = state.revisions[state.requested ?? ''];
  const toCommit = whatToCommit(state);
  const held =
    toCommit &&
    `Git differs, and the rollback holds until its template changes: commit ${toCommit}`;
  return {
    ...state.id,
    version: state.version,
    goalVersion: state.goalVersion,
    requestVersion: state.requestVersion,
    phase,
    message: [headline, held, waiting, ...gated].filter(Boolean).join('; ') || fallback,
    wait,
    strategy: state.config.wiring.kind === 'blueGreen' ? 'blueGreen' : 'canary',
    owner: state.owner ? 'object' : 'api',
    replicas: state.replicas,
    paused: state.paused,
    onNewRevision: state.config.settings.onNewRevision,
    containers: (requested ? containersOf(requested.template) : []).map(({ name, image }) => ({
      name,
      image,
    })),
    freeze: freezeInForce([state.freeze, namespaceFreeze], now),
    gates,
    steps: (state.release ?? state.config).steps.map(describeStep),
    currentStep: state.release?.step,
    revisions: Object.values(state.revisions)
      .sort((a, b) => b.number - a.number)
      .map((revision) => revisionStatus(state, revision, lastReport, now)),
    undoTo: undoTarget(state)?.number,
    rollbackTo: rollbackTarget(state)?.number,
    toCommit,
    analyses: Object.values(state.runs).map(analysisStatus),
    experiment: state.experiment && experimentStatus(state, state.experiment, lastReport),
  };
}

export function summaryOf(state: Rollout, lastReport: Report | undefined): Summary {
  const report = currentReport(state, lastReport);
  const { phase } = phaseOf(state, report);
  const inPlay = Object.values(state.revisions).filter(({ hash }) => roleOf(state, hash) !== 'old');
  return {
    phase,
    since: phase === 'Healthy' ? undefined : report?.wait?.since,
    isGated: !!report?.gates,
    images: inPlay.flatMap((revision) => workloadOf(state, revision, report).images),
  };
}

function experimentStatus(
  state: Rollout,
  experiment: Experiment,
  report: Report | undefined,
): ExperimentStatus {
  const { name, ended, runningAt, groups } = experiment;
  const { split, lastVerified } = state.intent.traffic ?? {};
  const templates = groups.map(({ name, hash, service, weight }) => {
    const { images, pods } = workloadOf(state, revisionOf(state, hash), report);
    const percentIn = (each: Split | undefined): number =>
      each ? percentOn(each, each.experiment?.weights[service ?? ''] ?? 0) : 0;
    const traffic =
      weight === undefined
        ? undefined
        : { written: percentIn(split), verified: percentIn(lastVerified) };
    return { name, hash, service, images, pods, traffic };
  });
  return {
    name,
    phase: ended?.verdict ?? (runningAt === undefined ? 'Pending' : 'Running'),
    templates,
  };
}

function analysisStatus(run: Run): AnalysisStatus {
  const metrics = run.metrics.map((metric) => {
    const tally = tallyOf(run, metric);
    const { verdict, value, message, query } = tally.last ?? {};
    return {
      name: metric.name,
      dryRun: metric.dryRun,
      successful: tally.Successful,
      failed: tally.Failed,
      inconclusive: tally.Inconclusive,
      errors: tally.Error,
      last: verdict && { verdict, value, message, query },
    };
  });
  return {
    kind: kindOf(run.slot),
    revision: run.revision,
    verdict: run.ended?.verdict ?? 'Running',
    metrics,
  };
}

const HELD =
  'the cluster is ahead of the log and no checkpoint tells how, so everything is held as it was found; ' +
  'abort to go back to the stable revision, or apply the manifest to release it from its first step';

function phaseOf(state: Rollout, report: Report | undefined): { phase: Phase; headline?: string } {
  const { aborted, release, stable } = state;
  if (state.claim === 'refused') return { phase: 'Degraded', headline: OTHER_INSTALLATION };
  if (state.standing === 'removed')
    return { phase: 'Healthy', headline: 'removed; its pods were left serving' };
  const invalid = state.owner?.lastSynced?.invalid;
  if (invalid) return { phase: 'Degraded', headline: `InvalidSpec: ${invalid}` };
  if (state.standing === 'awaitingRecovery') return { phase: 'Degraded', headline: HELD };
  if (report?.phase === 'Degraded')
    return { phase: 'Degraded', headline: hiddenPause(state, report) };
  if (aborted) {
    return {
      phase: 'Degraded',
      headline: `RolloutAborted: ${nameOf(state, aborted.revision)} is withdrawn, as ${aborted.reason}`,
    };
  }
  if (isPausedOrInconclusive(state) || currentStep(state)?.kind === 'pause') {
    return { phase: 'Paused', headline: report?.wait ? undefined : 'paused' };
  }
  // It may last for days, which is no sign of a release that is stuck.
  if (report?.gates && (!release || release.held)) return { phase: 'Paused' };
  if (release?.overdue)
    return { phase: 'Degraded', headline: `ProgressDeadlineExceeded: ${describeOverdue(state)}` };
  if (report?.phase !== 'Healthy' || !stable || state.standing === 'removing')
    return { phase: 'Progressing' };
  const { toDeployment } = state.config.settings;
  if (toDeployment)
    return {
      phase: 'Healthy',
      headline: `Deployment ${toDeployment} has taken over, and the Rollout can be deleted`,
    };
  return {
    phase: 'Healthy',
    headline: `${nameOf(state, stable)} serves with ${count(state.replicas, 'pod')}`,
  };
}

/** A release that only a person can move on says so, whatever else is wrong. */
function hiddenPause(state: Rollout, { wait }: Report): string | undefined {
  const doubt = doubtOf(state);
  if (!doubt || !state.release) return undefined;
  const paused = `paused on ${nameOf(state, state.release.revision)}`;
  return wait?.activity === paused ? undefined : `${paused}: ${doubt}`;
}

function revisionStatus(
  state: Rollout,
  revision: Revision,
  report: Report | undefined,
  now: number,
): RevisionStatus {
  const { hash, number, retired, stableUntil } = revision;
  return {
    number,
    hash,
    displayName: nameOf(state, hash),
    role: roleOf(state, hash),
    retiredAs: retired?.as,
    wasStable: stableUntil !== undefined,
    skipsSteps: isWayBack({ state, now }, hash),
    ...workloadOf(state, revision, report),
    traffic: trafficOf(state, hash),
    services: servicesOf(state, hash),
  };
}

function servicesOf(state: Rollout, hash: Hash): RevisionStatus['services'] {
  const wiring = wiringOf(state);
  if (wiring.kind !== 'blueGreen') return undefined;
  const ifSelecting = (service: string | undefined): string | undefined => {
    const selection = state.intent.selections[service ?? ''];
    return selection && namesRevision(selection.selects, hash) ? service : undefined;
  };
  return { active: ifSelecting(wiring.activeService), preview: ifSelecting(wiring.previewService) };
}

function workloadOf(
  state: Rollout,
  { hash, template }: Revision,
  report: Report | undefined,
): Pick<RevisionStatus, 'images' | 'pods'> {
  return {
    images: template.spec.containers.map(({ image }) => image),
    pods: { desired: sizeOf(state, hash), current: 0, ready: 0, ...report?.pods[hash] },
  };
}

export function trafficOf(state: Rollout, hash: Hash): RevisionStatus['traffic'] {
  const { traffic } = state.intent;
  return (
    traffic && {
      written: percentFor(state, traffic.split, hash),
      verified: traffic.lastVerified ? percentFor(state, traffic.lastVerified, hash) : 0,
    }
  );
}

function roleOf(state: Rollout, hash: Hash): RevisionStatus['role'] {
  if (hash === state.stable) return 'stable';
  if (hash === state.release?.revision) return 'canary';
  if (hash === state.waiting?.revision) return 'waiting';
  return hash === state.aborted?.revision ? 'aborted' : 'old';
}

/** A lane that is not pinned yet serves the first release. */
function percentFor(state: Rollout, split: Split, hash: Hash): number {
  const { members } = layoutOf(wiringOf(state));
  const weights = LANES.map((lane) => {
    const backend = members.find(({ place }) => place === lane)?.backend ?? '';
    const holder =
      anchorOf(state.intent.selections[backend]?.selects) ??
      state.stable ??
      state.release?.revision;
    return holder === hash ? laneWeights(split)[lane] : 0;
  });
  return percentOn(
    split,
    weights.reduce((sum, weight) => sum + weight),
  );
}
