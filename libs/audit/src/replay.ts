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
import { foldOne } from '@sluice/saga';
import { z } from 'zod';
import { iso } from './event-describer';
import { ArchivedMoment, type History, lastVersionOf, NoSuchMoment } from './history';

const VERSION = /^\d{1,9}$/;
const time = z.iso.datetime({ offset: true });

/** A version, or an RFC 3339 time. */
export function isMoment(text: string): boolean {
  return VERSION.test(text) || time.safeParse(text).success;
}

/** With no `at`, it is the last moment. */
export function replay(history: History, at?: string): Moment {
  return foldTo(history, at).moment;
}

export function diff(history: History, from: string, to?: string): Diff {
  const [first, second] = [foldTo(history, from), foldTo(history, to)];
  const [before, after] = [fieldsOf(first), fieldsOf(second)];
  const changes = [...new Set([...after.keys(), ...before.keys()])]
    .filter((field) => before.get(field) !== after.get(field))
    .map((field) => ({ field, before: before.get(field), after: after.get(field) }));
  return { from: first.moment, to: second.moment, changes };
}

/** It may lie outside the history. Throws for a moment that is archived. */
export function versionAt(history: History, at = String(lastVersionOf(history))): number {
  const { base, events } = history;
  const isVersion = VERSION.test(at);
  const version = isVersion
    ? Number(at)
    : (events.findLast((e) => e.at <= Date.parse(at))?.version ?? 0);
  if (base && version <= base.version)
    throw new ArchivedMoment(isVersion ? `version ${at}` : at, base);
  return version;
}

interface Folded {
  readonly state: Rollout;
  readonly moment: Moment;
}

export function foldTo(history: History, at = String(lastVersionOf(history))): Folded {
  const { base, events } = history;
  const isVersion = VERSION.test(at);
  const archived = base?.version ?? 0;
  const index = versionAt(history, at) - archived - 1;
  const last = events[index];
  if (!last) {
    throw new NoSuchMoment(
      isVersion
        ? `there is no version ${at}: the history goes from ${archived + 1} to ${lastVersionOf(history)}`
        : `the history begins at ${iso(events[0]?.at ?? 0)}, which is after ${at}`,
    );
  }
  const before = events.slice(0, index).reduce(foldOne, base);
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
