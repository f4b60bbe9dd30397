// A rollback is no release. It makes an earlier revision the stable one at once, and the steps take the
// traffic there as they do after an abort. So there is nothing for a step, a pause, an analysis, a
// deadline or a freeze to hold, a newer revision waits for its drain, and it goes on without the database.

import type { RolloutEvent } from '../events/events';
import type { Hash, Lane } from '../events/values';
import { layoutOf } from '../spec/layout';
import { LANES, otherLane, reaches } from '../spec/split';
import type { Command } from './commands';
import { accept, type Decision, ignore, refuse } from './decision';
import { displayNameOf } from './display-name';
import { hasBeenStable, previousStable, rollbackTargets } from './history';
import { nameOf } from './names';
import { type Revision, revisionOf, revisionOn, type Rollout, sizeOf, wiringOf } from './state';

type RollbackCommand = Extract<Command, { type: 'rollback' }>;

export function rollback(state: Rollout, { toRevision, keepsPause }: RollbackCommand): Decision {
  if (state.stable === undefined)
    return refuse('conflict', 'a first release has nothing to go back to');
  const stable = revisionOf(state, state.stable);
  const earlier = Object.values(state.revisions).filter(hasBeenStable);
  const target = toRevision
    ? [stable, ...earlier].find(({ number }) => number === toRevision)
    : rollbackTarget(state);
  // One that has been gone back from may be named, but is never suggested.
  const choices = rollbackTargets(state).map(
    (each) => `${each.number} (${displayNameOf(state, each)})`,
  );
  const hint = choices.length > 0 ? `; name one of ${choices.join(', ')}` : '';
  const further = hint && `${hint} to go further`;
  // A revision that has never passed its steps must not get past them, or past a freeze, this way.
  if (!target && toRevision)
    return refuse('invalid', `revision ${toRevision} is not known to have been stable${hint}`);
  if (!target && !state.rollback)
    return refuse('conflict', `no earlier revision is known to have been stable${hint}`);
  if (!target || (target === stable && state.requested === stable.hash))
    return ignore(`it is on ${nameOf(state, stable.hash)} already${further}`);

  const resumes = state.paused && !keepsPause;
  const declared = state.owner?.lastSynced?.locked
    ? (state.rollback?.declared ?? state.requested)
    : undefined;
  // Whoever is after the version that serves must not be told that it is going.
  const idle = target === stable && !state.release ? state.requested : undefined;
  const notes = [
    idle
      ? `${nameOf(state, idle)} is withdrawn, and ${nameOf(state, stable.hash)} stays stable${further}`
      : `going back to ${displayNameOf(state, target)}, which was revision ${target.number}`,
    state.paused && !resumes && 'the rollout stays paused for the next release',
  ];
  return accept(notes.filter(Boolean).join('; '), [
    ...(resumes ? [{ type: 'RolloutResumed' } as const] : []),
    ...rollBackTo(state, target, declared),
  ]);
}

/**
 * Where `rollback` goes by default. It never goes back twice, since two people may answer one alarm,
 * nor forward to a revision that someone has gone back from.
 */
export function rollbackTarget(state: Rollout): Revision | undefined {
  const { stable, requested, revisions } = state;
  if (stable === undefined || state.rollback) return undefined;
  const previous = rollbackTargets(state).find((each) => each === previousStable(state));
  // An undo, or a revert in Git, is on its way there already, and is only hurried.
  if (requested === stable || requested === previous?.hash) return previous;
  return (isOnlyHeld(state) ? previous : undefined) ?? revisions[stable];
}

/** A newer revision waits, as behind a freeze, and no release has pods. So it is the stable one that does harm. */
function isOnlyHeld(state: Rollout): boolean {
  const isUnproven = (each: Revision): boolean =>
    !hasBeenStable(each) && sizeOf(state, each.hash) > 0;
  const others = Object.values(state.revisions).filter(({ hash }) => hash !== state.stable);
  return state.waiting !== undefined && !state.release && !others.some(isUnproven);
}

export function rollBackTo(
  state: Rollout,
  { hash, template }: Revision,
  declared: Hash | undefined,
): readonly RolloutEvent[] {
  const withdrawn = [state.release, state.waiting]
    .flatMap((each) => (each && each.revision !== hash ? each.revision : []))
    .map(
      (revision) => ({ type: 'ReleaseAborted', revision, reason: 'it was rolled back' }) as const,
    );
  const isAskedFor = hash === state.requested && !state.aborted;
  const revision = { hash, number: state.lastNumber + 1, template };
  return [
    ...withdrawn,
    ...(isAskedFor ? [] : [{ type: 'RevisionRequested', revision } as const]),
    {
      type: 'RolledBack',
      revision: hash,
      home: homeFor(state, hash),
      declared: declared === hash ? undefined : declared,
    },
  ];
}

/** With ping-pong, the lane that it is still on, where its pods may be healthy yet. Else the one that is free. */
function homeFor(state: Rollout, revision: Hash): Lane {
  const { home, traffic } = state.intent;
  if (revision === state.stable || !traffic || !layoutOf(wiringOf(state)).swaps) return home;
  const free = reaches(traffic.split, home) ? otherLane(home) : home;
  return LANES.find((lane) => revisionOn(state, lane) === revision) ?? free;
}
