import {
  type AnalysisEvent,
  type ExperimentEvent,
  type ReleaseEvent,
  type RequestEvent,
  type RolloutEvent,
} from '../events/events';
import { type GateEvent } from '../events/gates';
import { deadlineFrom, isProgress, restartDeadline } from '../release/deadline';
import { atRest, changeRelease } from '../release/lifecycle';
import { evolveExperiment, experimentAfter } from './evolve-experiment';
import { evolveGates, ticketAfter } from './evolve-gates';
import { evolveIntent } from './evolve-intent';
import { evolveRelease } from './evolve-release';
import { evolveRequest, noteTemplate } from './evolve-request';
import { evolveAnalysis, runsAfter } from './evolve-runs';
import { unwiredIntent } from './intent';
import { evolveRestored } from './saved';
import type { Rollout } from './state';

const RELEASE_ENDS: readonly RolloutEvent['type'][] = [
  'ReleasePromoted',
  'ReleaseAborted',
  'ReleaseSuperseded',
  'RolledBack',
];

/** Folds one event, recorded at `at`. An event of an unknown type stops the fold. */
export function evolve(state: Rollout | undefined, event: RolloutEvent, at: number): Rollout {
  const before = state ?? create(event);
  const version = before.version + 1;
  if (event.type === 'CommandIgnored' || event.type === 'CommandRefused') {
    return { ...before, version };
  }
  if (event.type === 'ObjectRead') {
    const { type, ...lastSynced } = event;
    const { owner } = before;
    return {
      ...noteTemplate(before, owner?.lastSynced?.fields.template, lastSynced.fields.template),
      version,
      owner: owner && { ...owner, lastSynced },
    };
  }
  if (event.type === 'CheckpointRestored')
    return {
      ...evolveRestored(before, event),
      lossFoundAt: event.isForeign ? at : before.lossFoundAt,
      version,
      goalVersion: version,
      requestVersion: version,
      epochVersion: version,
    };
  const asked = evolveRequest(before, event as RequestEvent, at);
  const after =
    asked ??
    evolveRelease(before, event as ReleaseEvent, at) ??
    evolveExperiment(before, event as ExperimentEvent, at) ??
    evolveGates(before, event as GateEvent);
  if (after) {
    const [runs, experiment] = [runsAfter(before, after, event), experimentAfter(after, event)];
    // An autoscaler may set the replicas at any moment.
    const isRequest = asked ? event.type !== 'ReplicasSet' : RELEASE_ENDS.includes(event.type);
    return restartDeadline(
      before,
      {
        ...after,
        runs,
        experiment,
        ticket: ticketAfter(before, after, event),
        version,
        goalVersion: version,
        requestVersion: isRequest ? version : before.requestVersion,
      },
      at,
    );
  }
  const analysed = evolveAnalysis(before, event as AnalysisEvent, at);
  if (analysed) return restartDeadline(before, { ...analysed, version }, at);
  const intent = evolveIntent(before, event, at);
  const epochVersion = intent.epoch === before.intent.epoch ? before.epochVersion : version;
  const stepped = { ...before, version, intent, epochVersion };
  return isProgress(event, before.release?.revision, before.intent.traffic)
    ? changeRelease(stepped, deadlineFrom(at))
    : stepped;
}

function create(event: RolloutEvent): Rollout {
  if (event.type !== 'SpecApplied') throw new Error(`a stream cannot begin with ${event.type}`);
  return {
    id: event.id,
    version: 0,
    goalVersion: 0,
    requestVersion: 0,
    epochVersion: 0,
    config: event.config,
    replicas: 1,
    paused: false,
    standing: 'managed',
    revisions: {},
    lastNumber: 0,
    offers: [],
    ...atRest(),
    runs: {},
    hasJobs: false,
    isDisowned: false,
    intent: unwiredIntent(0, {}),
  };
}
