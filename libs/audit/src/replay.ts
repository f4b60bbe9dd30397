// Replay folds events and does nothing else, so it can have no effect on a cluster.
import type { Diff, Moment } from '@sluice/client';
import {
  decodeEvent,
  describeEvent,
  imagesOf,
  pastStatusOf,
  type Rollout,
  selectorsOf,
} from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';
import { foldOne } from '@sluice/saga';
import { z } from 'zod';
import { iso } from './event-describer';

export class NoSuchMoment extends Error {}

const VERSION = /^\d{1,9}$/;
const time = z.iso.datetime({ offset: true });

/** A version, or an RFC 3339 time. */
export function isMoment(text: string): boolean {
  return VERSION.test(text) || time.safeParse(text).success;
}

/** `events` are a whole stream. With no `at`, it is the last moment. */
export function replay(events: readonly StoredEvent[], at?: string): Moment {
  return foldTo(events, at).moment;
}

export function diff(events: readonly StoredEvent[], from: string, to?: string): Diff {
  const [first, second] = [foldTo(events, from), foldTo(events, to)];
  const [before, after] = [fieldsOf(first), fieldsOf(second)];
  const changes = [...new Set([...after.keys(), ...before.keys()])]
    .filter((field) => before.get(field) !== after.get(field))
    .map((field) => ({ field, before: before.get(field), after: after.get(field) }));
  return { from: first.moment, to: second.moment, changes };
}

/** It may lie outside the history. */
export function versionAt(events: readonly StoredEvent[], at = String(events.length)): number {
  return VERSION.test(at) ? Number(at) : events.findLastIndex((e) => e.at <= Date.parse(at)) + 1;
}

interface Folded {
  readonly state: Rollout;
  readonly moment: Moment;
}

export function foldTo(events: readonly StoredEvent[], at = String(events.length)): Folded {
  const isVersion = VERSION.test(at);
  const version = versionAt(events, at);
  const last = events[version - 1];
  if (!last) {
    throw new NoSuchMoment(
      isVersion
        ? `there is no version ${at}: the history goes from 1 to ${events.length}`
        : `the history begins at ${iso(events[0]?.at ?? 0)}, which is after ${at}`,
    );
  }
  const before = events.slice(0, version - 1).reduce<Rollout | undefined>(foldOne, undefined);
  const state = foldOne(before, last);
  const { wait, revisions, ...status } = pastStatusOf(state, isVersion ? last.at : Date.parse(at));
  const moment = {
    ...status,
    at: iso(last.at),
    summary: describeEvent(decodeEvent(last), before).summary,
    revisions: revisions.map((revision) => ({ ...revision, pods: revision.pods.desired })),
    selectors: selectorsOf(state),
  };
  return { state, moment };
}

/** By names that mean the same at any moment: a revision's number changes, and its hash does not. */
function fieldsOf({ state, moment }: Folded): Map<string, string> {
  const { phase, replicas, paused, freeze, currentStep, steps } = moment;
  const { settings, wiring } = state.config;
  const revisions = moment.revisions.map(({ hash, number, role, pods, traffic }) => {
    const images = imagesOf(state, hash);
    return [`${images.join(', ')} (${hash})`, { number, role, pods, traffic }] as const;
  });
  const analyses = moment.analyses.map(({ kind, verdict }) => [kind, verdict] as const);
  const tree = {
    phase,
    replicas,
    paused,
    freeze,
    stepsDone: currentStep,
    steps: steps.join(', '),
    ...Object.fromEntries(revisions),
    selectors: Object.fromEntries(moment.selectors.map((s) => [s.backend, s.selects] as const)),
    analyses: Object.fromEntries(analyses),
    settings,
    wiring,
  };
  return new Map(leavesOf(tree, []));
}

function leavesOf(value: unknown, path: readonly string[]): (readonly [string, string])[] {
  if (value === undefined || value === null) return [];
  if (typeof value !== 'object') return [[path.join('.'), String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}
