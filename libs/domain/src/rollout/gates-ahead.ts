// Which gates a revision has to pass next. Whether they are open is for the planner to find out.
import type { Step } from '../events/config';
import type { RolloutEvent } from '../events/events';
import type { Gate, HeldStep } from '../events/gates';
import type { Release, Waiting } from '../release/lifecycle';
import { bringsAny } from './images';
import { revisionOf, type Rollout } from './state';

/** The index of the step that it stands before. Before the first step is before the start. */
function placeOf({ before = 1 }: Gate, steps: readonly Step[]): number {
  return before === 'promotion' ? steps.length : Math.min(before - 1, steps.length);
}

/** `outside` are those of the installation and of trains. */
export function gatesOf({ config }: Rollout, outside: readonly Gate[] = []): readonly Gate[] {
  return [...(config.settings.gates ?? []), ...outside];
}

export function hasStartGates(state: Rollout, outside: readonly Gate[] | undefined): boolean {
  return gatesOf(state, outside).some((gate) => placeOf(gate, state.config.steps) === 0);
}

/** A release that has no steps passes all of its gates as it starts. */
export function gatesBeforeStart(
  state: Rollout,
  waiting: Waiting,
  outside: readonly Gate[] | undefined,
  isWayBack: boolean,
): readonly Gate[] {
  const all = gatesOf(state, outside);
  const steps = waiting.full || isWayBack || !state.stable ? [] : state.config.steps;
  // It must not keep a place under a cap while it waits for a rollout that needs one.
  const isCapped = all.some(({ kind }) => kind === 'cap');
  const declared = all.filter(
    (gate) =>
      gate.kind !== 'train' &&
      (placeOf(gate, steps) === 0 || (isCapped && gate.kind === 'dependency')),
  );
  // Only one run has a say, or two that want the same image could wait for each other.
  const run = all.find(
    (gate) => gate.kind === 'train' && bringsAny(state, waiting.revision, gate.images),
  );
  return [...declared, ...(run ? [run] : forgottenRuns(state, waiting))];
}

/** A revision must not start only because its train was removed, or was lost with the database. */
function forgottenRuns(state: Rollout, { revision }: Waiting): readonly Gate[] {
  const reason =
    'the run that held it is no longer known; run the train again, ask for another revision, or override it';
  return Object.keys(revisionOf(state, revision).gates ?? {}).flatMap((key) => {
    const [kind, name = ''] = key.split('/');
    return kind === 'train'
      ? { kind, name, images: [], isOpen: false, lacksApprovals: true, reason }
      : [];
  });
}

/** Whether a gate, open or not, stands just before the step with this index. */
export function isStepGated(
  state: Rollout,
  { steps }: Release,
  outside: readonly Gate[] | undefined,
  index: number,
): boolean {
  return gatesOf(state, outside).some((gate) => placeOf(gate, steps) === index);
}

export function gatesBeforeStep(
  state: Rollout,
  { step, steps }: Release,
  outside: readonly Gate[] | undefined,
  { index }: HeldStep,
): readonly Gate[] {
  const next = index === 'all' ? steps.length : index + 1;
  return gatesOf(state, outside).filter((gate) => {
    const place = placeOf(gate, steps);
    return place > step && place <= next;
  });
}

/**
 * Every way to leave a step comes through here: a timer, an analysis, `promote` and a patched status.
 * One that would pass a gate is recorded as held, and the planner makes it once the gate is open.
 */
export function heldAtGates(
  state: Rollout,
  events: readonly RolloutEvent[],
  outside: readonly Gate[] | undefined,
): readonly RolloutEvent[] {
  const { release } = state;
  const endOf = (event: RolloutEvent): HeldStep | undefined => {
    if (event.type === 'StepCompleted') return { index: event.index, skipped: event.skipped };
    const isFull = event.type === 'FullPromotionRequested' && event.revision === release?.revision;
    return isFull ? { index: 'all', skipped: true } : undefined;
  };
  const end = events.map(endOf).findLast(Boolean);
  if (!release || !end) return events;
  if (!release.held && gatesBeforeStep(state, release, outside, end).length === 0) return events;
  const others = events.filter((event) => !endOf(event));
  const isNews = !release.held || (end.index === 'all' && release.held.index !== 'all');
  return isNews ? [...others, { type: 'StepHeld', ...end }] : others;
}
