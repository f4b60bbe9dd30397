// What a run of a train asks of a member. Each action is recorded with what it led to, so a worker
// that repeats one, or that wakes long after the run has moved on, changes nothing.
import type { RolloutEvent } from '../events/events';
import type { RunMark } from '../events/gates';
import type { Hash } from '../events/values';
import type { RunCommand } from './commands';
import { releaseDeclared, request, withImages } from './decide-revision';
import { rollback } from './decide-rollback';
import { ownersObjection } from './decide-object';
import { accept, ignore, refuse, type Context, type Decision } from './decision';
import { bringsAny, containersOf, hasImage, imagesFor, isSameRepository } from './images';
import { policyNow, retry } from './request-revision';
import { revisionOf, type Rollout } from './state';

const ACTIONS: readonly RunMark['action'][] = ['release', 'withdraw', 'rollBack'];

/** Whether it has done this, or something that comes later. */
export function hasFollowed(
  { runMark }: Rollout,
  { position, action }: Pick<RunMark, 'position' | 'action'>,
): boolean {
  if (runMark?.position !== position) return (runMark?.position ?? 0) > position;
  return ACTIONS.indexOf(runMark.action) >= ACTIONS.indexOf(action);
}

/** Whether the revision has each of `images` that the rollout has a container for. */
export function hasAll(
  state: Rollout,
  revision: Hash | undefined,
  images: readonly string[],
): boolean {
  const own = imagesFor(state, revision, images);
  return own.length > 0 && own.every((image) => hasImage(state, revision, image));
}

/** Its template comes from Git, so a train can only wait for that. */
export function isTracked({ owner }: Rollout): boolean {
  return owner?.lastSynced?.locked === true;
}

export function followRun(state: Rollout, command: RunCommand, context: Context): Decision {
  const { train, run, position, action } = command;
  if (hasFollowed(state, command)) return ignore('it has been done');
  const { outcome, events } = act(state, command, context);
  const refusal = outcome.result === 'refused' ? outcome.message : undefined;
  const mark: RolloutEvent = { type: 'RunFollowed', train, run, position, action, refusal };
  return accept(outcome.message, [mark, ...events]);
}

function act(state: Rollout, command: RunCommand, context: Context): Decision {
  if (state.standing !== 'managed' || state.claim === 'refused')
    return refuse('conflict', 'Sluice does not release it just now; see its status');
  switch (command.action) {
    case 'release':
      return release(state, command, context);
    case 'withdraw': {
      const reason = `run ${command.run} of the train ${command.train} has stopped`;
      const own = [state.release, state.waiting].flatMap((each) =>
        each && bringsAny(state, each.revision, command.images) ? each.revision : [],
      );
      // An abort would end somebody else's release too. What waits behind that stays held by the run's gate.
      const isBehindOther = state.release && !own.includes(state.release.revision);
      const withdrawn = state.stable && !isBehindOther ? own : [];
      return accept(
        'withdrawn',
        withdrawn.map((revision) => ({ type: 'ReleaseAborted', revision, reason })),
      );
    }
    case 'rollBack': {
      // What somebody else has promoted since is not the run's to take back.
      if (!hasAll(state, state.stable, command.images)) return ignore('it has left those images');
      const toRevision = state.revisions[command.to]?.number;
      return toRevision === undefined
        ? refuse('conflict', 'the revision that it had before the run is past its history limit')
        : rollback(state, { type: 'rollback', toRevision, keepsPause: true });
    }
  }
}

function release(
  state: Rollout,
  { images, startedAt }: Extract<RunCommand, { action: 'release' }>,
  context: Context,
): Decision {
  const { requested, aborted } = state;
  const policy = policyNow(state, context);
  if (!requested) return refuse('conflict', 'it has no pod template yet');
  if (hasAll(state, requested, images)) {
    // An abort from before the run is what the run is there to try again. A later one was meant for the run.
    const isOld = aborted && (revisionOf(state, requested).retired?.at ?? 0) < startedAt;
    return isOld ? accept('retrying', retry(state)) : ignore('it has the images');
  }
  const declared =
    hasAll(state, state.rollback?.declared, images) && releaseDeclared(state, policy);
  if (declared) return declared;
  if (isTracked(state)) return ignore('its images are to come from Git');
  const objection = ownersObjection(state, 'setImage');
  if (objection) return refuse('conflict', objection);
  const { template } = revisionOf(state, requested);
  const wanted = withImages(template, (name) => {
    const own = containersOf(template).find((each) => each.name === name)?.image ?? '';
    return images.find((image) => isSameRepository(image, own));
  });
  return request(state, wanted, policy);
}
