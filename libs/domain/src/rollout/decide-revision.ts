// The commands that ask for a revision.
import type { Container, PodTemplate, Settings } from '../events/config';
import type { Command } from './commands';
import { accept, ignore, refuse, type Decision } from './decision';
import { displayNameOf } from './display-name';
import { undoTarget } from './history';
import { containersOf } from './images';
import { nameOf } from './names';
import { hashOf, requestRevision } from './request-revision';
import { revisionOf, type Rollout } from './state';

type Policy = Settings['onNewRevision'];
type Of<Type extends Command['type']> = Extract<Command, { type: Type }>;

export function setImage(state: Rollout, command: Of<'setImage'>, policy: Policy): Decision {
  const { container, image } = command;
  if (!state.requested) return refuse('conflict', 'the rollout has no pod template yet');
  const { template } = revisionOf(state, state.requested);
  const names = containersOf(template).map(({ name }) => name);
  if (container !== '*' && !names.includes(container)) {
    return refuse('invalid', `there is no container "${container}"; it has ${names.join(', ')}`);
  }
  const wanted = withImages(template, (name) =>
    container === '*' || name === container ? image : undefined,
  );
  return request(state, wanted, command.override && policy === 'reject' ? 'queue' : policy);
}

export function offerImage(
  state: Rollout,
  { offer, images }: Of<'offerImage'>,
  policy: Policy,
): Decision {
  if (!state.requested) return refuse('conflict', 'the rollout has no pod template yet');
  const { template } = revisionOf(state, state.requested);
  const wanted = withImages(template, (name) =>
    Object.hasOwn(images, name) ? images[name] : undefined,
  );
  const { outcome, events } = request(state, wanted, policy);
  return { outcome, events: [{ type: 'ImageOffered', ...offer }, ...events] };
}

export function withImages(
  template: PodTemplate,
  imageFor: (container: string) => string | undefined,
): PodTemplate {
  const { containers, initContainers } = template.spec;
  const update = (each: Container): Container => ({
    ...each,
    image: imageFor(each.name) ?? each.image,
  });
  const spec = {
    ...template.spec,
    containers: containers.map(update),
    ...(initContainers && { initContainers: initContainers.map(update) }),
  };
  return { ...template, spec };
}

export function undo(state: Rollout, toRevision: number | undefined, policy: Policy): Decision {
  const newestFirst = Object.values(state.revisions).sort((a, b) => b.number - a.number);
  const target = toRevision
    ? newestFirst.find(({ number }) => number === toRevision)
    : undoTarget(state);
  if (target) {
    const decision = request(state, target.template, policy);
    const message = `going back to ${displayNameOf(state, target)}, which was revision ${target.number}`;
    return decision.outcome.result === 'accepted' ? accept(message, decision.events) : decision;
  }
  if (toRevision) {
    const known = newestFirst.map(({ number }) => number).join(', ');
    return refuse('invalid', `there is no revision ${toRevision}; it has ${known}`);
  }
  // ReplicaSets that were found in the cluster do not say whether they were promoted or aborted.
  const others = newestFirst
    .filter(({ hash }) => hash !== state.requested)
    .map((each) => `${each.number} (${displayNameOf(state, each)})`);
  return refuse(
    'conflict',
    others.length > 0
      ? `no earlier revision is known to have been stable; name one of ${others.join(', ')}`
      : 'there is no earlier revision to go back to',
  );
}

/** The way out of a rollback that holds against Git, for when Git's revision was not at fault. */
export function releaseDeclared(state: Rollout, policy: Policy): Decision | undefined {
  const declared = state.rollback?.declared;
  return declared ? request(state, revisionOf(state, declared).template, policy) : undefined;
}

export function request(state: Rollout, template: PodTemplate, policy: Policy): Decision {
  const events = requestRevision(state, template, policy);
  if (events === 'rejected') return rejected(state);
  const name = displayNameOf(state, { hash: hashOf(state, template), template });
  if (events.length > 0) return accept(`${name} is recorded`, events);
  const hint = state.aborted ? ', and was aborted; retry releases it again' : '';
  return ignore(`${name} is already the requested revision${hint}`);
}

export function rejected(state: Rollout): Decision {
  const running = nameOf(state, state.release?.revision ?? '');
  return refuse('conflict', `${running} is being released, and sluice/on-new-revision is "reject"`);
}
