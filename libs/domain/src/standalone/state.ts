// An AnalysisRun or an Experiment that belongs to no Rollout. Each has a stream of its own.
import { historyWith, type RunHistory } from '../analysis/run-history';
import { evolveRun, startedRun } from '../analysis/runs';
import type { StandaloneEvent, StandaloneSpec } from '../events/standalone';
import type { RolloutId, Verdict } from '../events/values';
import {
  DEFAULT_CLUSTER,
  formatRolloutId,
  isRolloutStream,
  parseNamespace,
  type Place,
} from '../rollout/rollout-id';
import { fingerprint } from '../support/fingerprint';

export interface StandaloneId extends RolloutId {
  readonly kind: 'AnalysisRun' | 'Experiment';
  /** An object that is made again under the same name starts afresh. */
  readonly uid: string;
}

export function formatStandaloneId(id: StandaloneId): string {
  return `@${id.kind}/${formatRolloutId(id)}/${id.uid}`;
}

/** Undefined for any other stream. */
export function parseStandaloneId(stream: string): StandaloneId | undefined {
  const [prefix, namespace = '', name = '', uid = ''] = stream.split('/');
  const kind = (['AnalysisRun', 'Experiment'] as const).find((each) => prefix === `@${each}`);
  return kind && { kind, ...parseNamespace(namespace), name, uid };
}

/** The namespace that a stream's passes act on. Undefined if they act on none. */
export function placeOfStream(stream: string): Place | undefined {
  return isRolloutStream(stream)
    ? parseNamespace(stream.replace(/\/.*/s, ''))
    : parseStandaloneId(stream);
}

/** The name of that namespace's cluster. */
export function clusterOfStream(stream: string): string | undefined {
  const place = placeOfStream(stream);
  return place && (place.cluster ?? DEFAULT_CLUSTER);
}

/** Ends the name of whatever Sluice makes for it, so that none is taken for a real rollout's. */
export function suffixOf({ uid }: Pick<StandaloneId, 'uid'>): string {
  return fingerprint([uid]).slice(-6);
}

/** A DNS label, which leaves room for what a Job's or a ReplicaSet's name adds. */
export function derivedName(id: Pick<StandaloneId, 'name' | 'uid'>, part?: string): string {
  const stem = [id.name.slice(0, 31), ...(part ? [part] : [])].join('-');
  const plain = stem.replaceAll('.', '-').replace(/^\d/, 'x$&');
  // Two long parts may begin alike.
  const short =
    plain.length > 45 ? `${plain.slice(0, 40)}-${fingerprint([part]).slice(-4)}` : plain;
  return `${short}-${suffixOf(id)}`;
}

export interface Standalone {
  readonly spec: StandaloneSpec;
  readonly startedAt: number;
  readonly runningAt?: number;
  readonly runs: readonly RunHistory[];
  readonly ended?: { readonly verdict: Verdict; readonly reason: string; readonly at: number };
  readonly servicesDeletedAt?: number;
}

export function evolveStandalone(
  state: Standalone | undefined,
  event: StandaloneEvent,
  at: number,
): Standalone {
  if (event.type === 'StandaloneStarted') return { spec: event.spec, startedAt: at, runs: [] };
  if (!state) throw new Error(`a stream cannot begin with ${event.type}`);
  switch (event.type) {
    case 'StandaloneRunning':
      return { ...state, runningAt: at };
    case 'StandaloneEnded':
      return { ...state, ended: { verdict: event.verdict, reason: event.reason, at } };
    case 'StandaloneServicesDeleted':
      return { ...state, servicesDeletedAt: at };
    case 'AnalysisStarted':
      return { ...state, runs: [...state.runs, historyWith(undefined, startedRun(event, at), at)] };
    case 'MeasurementTaken':
    case 'AnalysisEnded': {
      const runs = state.runs.map((each) =>
        each.run.run === event.run ? historyWith(each, evolveRun(each.run, event, at), at) : each,
      );
      return { ...state, runs };
    }
  }
}
