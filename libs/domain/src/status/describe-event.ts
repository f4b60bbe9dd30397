import { kindOf } from '../analysis/runs';
import {
  type AnalysisEvent,
  type ExperimentEvent,
  type ReleaseEvent,
  type RequestEvent,
  type RolloutEvent,
  type StepEvent,
} from '../events/events';
import { type GateEvent } from '../events/gates';
import type { Evidence, Lane, Split } from '../events/values';
import { displayNameOf } from '../rollout/display-name';
import { runWithId } from '../rollout/evolve-runs';
import { anchorOf } from '../rollout/intent';
import { describeStep, nameOf, nameOfGroup, namesOf } from '../rollout/names';
import { wiringOf, type Rollout } from '../rollout/state';
import { layoutOf } from '../spec/layout';
import { LANES, laneWeights, percentOn, reaches } from '../spec/split';
import { count } from '../support/words';
import type { StepName } from '../world/moves';
import { describeGateEvent } from './describe-gate-event';

export interface EventDescription {
  readonly summary: string;
  /** The saga step that the event belongs to. */
  readonly step?: StepName;
  /** Whether that step undoes a release that was cut short. */
  readonly compensation: boolean;
}

/** An event in words, given the state that it was recorded in. */
export function describeEvent(event: RolloutEvent, before: Rollout | undefined): EventDescription {
  const summary =
    describeRequest(event as RequestEvent, before) ??
    describeRelease(event as ReleaseEvent, before) ??
    describeExperiment(event as ExperimentEvent, before) ??
    describeGateEvent(event as GateEvent, before);
  if (summary !== undefined) return { summary, compensation: false };
  const analysed = describeAnalysis(event as AnalysisEvent, before);
  if (analysed !== undefined) return { summary: analysed, step: 'analysis', compensation: false };
  const [step, text] = describeStepEvent(event as StepEvent, before);
  const compensation =
    'compensation' in event
      ? event.compensation
      : step !== undefined && before?.compensating === true;
  return { summary: text, step, compensation };
}

function describeRequest(event: RequestEvent, state: Rollout | undefined): string | undefined {
  switch (event.type) {
    case 'SpecApplied':
      return state ? 'spec changed' : 'rollout created';
    case 'ReplicasSet':
      return `replicas set to ${event.replicas}`;
    case 'RolloutPaused':
      return 'paused';
    case 'RolloutResumed':
      return 'resumed';
    case 'RestartRequested':
      return 'restart requested';
    case 'WorkloadFollowed':
      return `pod template read from ${state?.config.workloadRef?.name ?? 'the workload'}`;
    case 'RevisionRequested':
      return `${displayNameOf(state, event.revision)} requested as revision ${event.revision.number}`;
    case 'RevisionDropped':
      return `${nameOf(state, event.revision)} gives up its turn without starting`;
    case 'RetryRequested':
      return `${nameOf(state, event.revision)} is to be released again`;
    case 'FullPromotionRequested':
      return `${nameOf(state, event.revision)} skips its remaining steps`;
    case 'WaitAttested':
      return `an admin vouched for what AWS would not say of "${event.wait}"`;
    case 'ImageOffered':
      return `${event.image} meets the image policy`;
    case 'RolloutFrozen':
      return 'frozen: new releases wait';
    case 'RolloutUnfrozen':
      return 'unfrozen';
    case 'OverrideGranted':
      return `${nameOf(state, event.revision)} may pass any freeze or queue`;
    case 'ObjectAdopted': {
      const stable = event.found?.revisions.find(({ hash }) => hash === event.found?.stable);
      return `its Rollout object owns it${stable ? `, with ${displayNameOf(state, stable)} found serving` : ''}`;
    }
    case 'ObjectRead':
      return `Rollout object read at resourceVersion ${event.resourceVersion}`;
    case 'ObjectDisowned':
      return `its Rollout object is no longer served, as ${event.why}`;
    case 'HoldLifted':
      return 'hold lifted';
    case 'RemovalRequested':
      return 'removal requested';
    case 'RolloutRemoved':
      return 'removed, with its pods left serving';
    case 'CommandIgnored':
      return `${event.command} changed nothing: ${event.message}`;
    case 'CommandRefused':
      return `${event.command} refused: ${event.message}`;
    default:
      return undefined;
  }
}

function describeRelease(event: ReleaseEvent, state: Rollout | undefined): string | undefined {
  switch (event.type) {
    case 'ReleaseStarted':
      return `release of ${nameOf(state, event.revision)} started, with ${count(event.steps.length, 'step')}`;
    case 'AnalysesChanged':
      return 'the release goes on with the analysis that the manifest now has';
    case 'StepCompleted': {
      const step = state?.release?.steps[event.index];
      return `step ${event.index + 1}${step ? ` (${describeStep(step)})` : ''} ${event.skipped ? 'skipped' : 'done'}`;
    }
    case 'DeadlineExceeded':
      return `${nameOf(state, event.revision)} is past its progress deadline`;
    case 'ReleasePromoted':
      return `${nameOf(state, event.revision)} promoted to stable`;
    case 'ReleaseAborted':
      return `${nameOf(state, event.revision)} withdrawn, as ${event.reason}`;
    case 'ReleaseSuperseded':
      return `${nameOf(state, event.revision)} superseded`;
    case 'FallbackReplaced':
      return `${nameOf(state, event.revision)} becomes the fallback, as ${nameOf(state, state?.stable ?? '')} cannot serve`;
    case 'RolledBack':
      return `rolled back to ${nameOf(state, event.revision)}${event.declared ? `, while Git asks for ${nameOf(state, event.declared)}` : ''}`;
    case 'RevisionPruned':
      return `${nameOf(state, event.revision)} is past the history limit`;
    case 'ClusterFoundAhead':
      return `the cluster is at epoch ${event.epoch} and the log at ${state?.intent.epoch ?? 0}: held as found`;
    case 'CheckpointRestored':
      return event.isForeign
        ? `the log takes over the checkpoint on the cluster, made at version ${event.log.version} of a log that it lacks`
        : 'the log catches up with what was done without the database';
    case 'ClaimWon':
      return 'no other installation has answered for it, so this one runs it';
    case 'ClaimRefused':
      return 'another installation runs it, so this one stands back';
    default:
      return undefined;
  }
}

function describeExperiment(
  event: ExperimentEvent,
  state: Rollout | undefined,
): string | undefined {
  switch (event.type) {
    case 'ExperimentStarted': {
      const groups = event.groups.map((group) => `${group.name} (${nameOfGroup(state, group)})`);
      return `experiment ${event.name} started, with ${groups.join(' and ')}`;
    }
    case 'ExperimentRunning':
      return "the experiment's pods are ready, and have any traffic that they are to get";
    case 'ExperimentEnded':
      return `experiment ended ${event.verdict}: ${event.reason}`;
    case 'ExperimentBlocked':
      return `paused, as ${event.reason}`;
    case 'ExperimentRemoved':
      return "the experiment's pods and Services are gone";
    default:
      return undefined;
  }
}

function describeAnalysis(event: AnalysisEvent, state: Rollout | undefined): string | undefined {
  const runOf = (id: string): string =>
    RUNS[kindOf((state && runWithId(state, id)?.slot) ?? 'step')];
  switch (event.type) {
    case 'AnalysisStarted': {
      const metrics = event.metrics.map(({ name, dryRun }) =>
        dryRun ? `${name} (dry run)` : name,
      );
      return `${RUNS[kindOf(event.slot)]} of ${nameOf(state, event.revision)} started: ${metrics.join(', ')}`;
    }
    case 'MeasurementTaken': {
      const { verdict, value, message, query } = event.measurement;
      const found = [
        verdict,
        value && `with ${value}`,
        message && `(${message})`,
        query && `for ${query}`,
      ];
      return `measurement ${event.number} of ${event.metric}: ${found.filter(Boolean).join(' ')}`;
    }
    case 'AnalysisEnded':
      return `${runOf(event.run)} ended ${event.verdict}: ${event.reason}`;
    case 'AnalysisOverruled':
      return `the inconclusive ${runOf(event.run)} is set aside`;
    default:
      return undefined;
  }
}

const RUNS = {
  step: 'analysis',
  background: 'background analysis',
  postPromotion: 'post-promotion analysis',
  experiment: 'experiment analysis',
};

function describeStepEvent(
  event: StepEvent,
  state: Rollout | undefined,
): [StepName | undefined, string] {
  const current = state?.intent.traffic?.split;
  switch (event.type) {
    case 'WiringAdopted':
      return [undefined, 'Services and routes taken as found'];
    case 'EpochRaised':
      return [undefined, `the log goes on from the cluster's epoch, ${event.epoch}`];
    case 'WiringReleased':
      return [undefined, 'the former Services and routes are let go'];
    case 'ScaledUp':
    case 'ScaledDown': {
      const step = event.type === 'ScaledUp' ? 'scale-up' : 'scale-down';
      return [step, `${nameOf(state, event.revision)} scaled to ${count(event.replicas, 'pod')}`];
    }
    case 'SelectorSwitched':
      return ['selector-switch', `${event.backend} pointed at ${namesOf(state, event.selects)}`];
    case 'SelectorDrifted':
      return [
        'selector-switch',
        `${event.backend} found pointing at ${namesOf(state, event.selects)}`,
      ];
    case 'PairLabelled':
      return ['selector-switch', `pods are labelled for ${event.backend} to select both revisions`];
    case 'CapacityVerified': {
      const pods = `${count(event.pods.length, 'pod')} of ${nameOf(state, event.revision)}`;
      return [
        'verify',
        `${pods} can serve ${event.backend} (${describeEvidence([event.evidence])})`,
      ];
    }
    case 'TrafficShifted':
      return ['traffic-shift', `traffic to be ${describeSplit(state, event.split)}`];
    case 'TrafficDrifted':
      return [
        'traffic-shift',
        `${event.route} was changed by someone else to ${describeSplit(state, event.seen)}`,
      ];
    case 'TrafficWritten':
      return ['traffic-shift', `routes say ${describeSplit(state, current)}`];
    case 'TrafficVerified':
      return [
        'verify',
        `traffic is ${describeSplit(state, current)} (${describeEvidence(event.evidence)})`,
      ];
    case 'TrafficSettled': {
      const lanes = event.drained.map((lane) => `${backendOf(state, lane)} drained`);
      return ['drain', lanes.join(', ') || 'the earlier weights have died away'];
    }
    case 'PodsLeft':
      return [
        'drain',
        `${nameOf(state, event.revision)} is leaving ${event.backend} (${describeEvidence([event.evidence])})`,
      ];
    case 'RevisionDrained':
      return ['drain', `${nameOf(state, event.revision)} has left ${event.backend}`];
    case 'RoleRemovalStarted':
      return [
        'drain',
        `${nameOf(state, event.revision)} is to lose its role, and so leave ${event.backends.join(', ')}`,
      ];
    case 'RoleRemovalEnded':
      return [
        'drain',
        `the pods of ${nameOf(state, event.revision)} are no longer losing their role`,
      ];
    case 'PodReplaced':
      return ['scale-down', `pod ${event.pod} replaced (${event.cause})`];
    case 'PodDrainStarted':
      return [
        'drain',
        `${event.pods.join(', ')} to leave ${event.services.join(', ') || 'every Service'}`,
      ];
    case 'ServingPodsLabelled':
      return ['drain', 'the pods that stay are labelled, for the Services to select only those'];
    case 'PodsLeftServices':
      return [
        'drain',
        `no Service selects ${event.pods.join(', ')} (${describeEvidence([event.evidence])})`,
      ];
    case 'PodsDrained':
      return ['drain', `${event.pods.join(', ')} drained (${describeEvidence([event.evidence])})`];
    case 'PodDrainRecalled':
      return ['drain', `${event.pods.join(', ')} to stay after all, as the other pods are too few`];
    case 'PodDrainEnded':
      return ['drain', `the drain of ${event.pods.join(', ')} is over`];
    case 'WorkloadScaledDown':
      return ['scale-down', `the Deployment scaled to ${count(event.replicas, 'pod')}`];
  }
}

function backendOf(state: Rollout | undefined, lane: Lane): string {
  return (
    (state && layoutOf(wiringOf(state)).members.find(({ place }) => place === lane)?.backend) ??
    lane
  );
}

function describeSplit(state: Rollout | undefined, split: Split | undefined): string {
  const sides = LANES.flatMap((lane) => {
    if (!split || !reaches(split, lane)) return [];
    const headers = split.headers?.lane === lane ? ' and header routes' : '';
    const mirrors = split.mirrors?.lane === lane ? ' and mirror routes' : '';
    const backend = backendOf(state, lane);
    const revision = anchorOf(state?.intent.selections[backend]?.selects);
    const side = revision ? `${nameOf(state, revision)} (${backend})` : backend;
    return [`${percentOn(split, laneWeights(split)[lane])}%${headers}${mirrors} on ${side}`];
  });
  const others = Object.entries(split?.experiment?.weights ?? {}).map(
    ([service, weight]) => `${split && percentOn(split, weight)}% on ${service}`,
  );
  return [...sides, ...others].join(', ') || 'nothing on either lane';
}

function describeEvidence(evidence: readonly Evidence[]): string {
  const phrases = evidence.map((each) => {
    switch (each.kind) {
      case 'elbv2-rules':
        return `seen on listener ${[...new Set(each.rules.map(({ listener }) => listener))].join(' and ')}`;
      case 'elbv2-targets':
        return `seen in ${count(each.groups.length, 'target group')}`;
      case 'route-status':
        return `${each.route} accepted`;
      case 'pod-readiness':
        return 'by pod readiness';
      case 'time':
        return 'by time alone';
      case 'attestation':
        return 'by attestation';
    }
  });
  return phrases.join(', ');
}
