// Which images a rollout's revisions have. Trains and dependencies follow images, and not revisions,
// since each rollout has a template of its own.
import type { Container, PodTemplate } from '../events/config';
import type { Hash } from '../events/values';
import { isImage, parseImage } from '../spec/image';
import type { Rollout } from './state';

export function containersOf({ spec }: PodTemplate): readonly Container[] {
  return [...spec.containers, ...(spec.initContainers ?? [])];
}

export function imagesOf({ revisions }: Rollout, revision: Hash | undefined): readonly string[] {
  const template = revisions[revision ?? '']?.template;
  return template ? containersOf(template).map(({ image }) => image) : [];
}

export function isSameRepository(one: string, other: string): boolean {
  return (parseImage(one)?.repository ?? one) === (parseImage(other)?.repository ?? other);
}

/** Those of `images` that the revision has a container for, at whatever tag. */
export function imagesFor(
  state: Rollout,
  revision: Hash | undefined,
  images: readonly string[],
): readonly string[] {
  const own = imagesOf(state, revision);
  return images.filter((image) => own.some((each) => isSameRepository(each, image)));
}

export function hasImage(state: Rollout, revision: Hash | undefined, image: string): boolean {
  return imagesOf(state, revision).some((each) => isImage(each, image));
}

/** Whether releasing it would put one of `images` into service. */
export function bringsAny(
  state: Rollout,
  revision: Hash | undefined,
  images: readonly string[],
): boolean {
  return images.some(
    (image) => hasImage(state, revision, image) && !hasImage(state, state.stable, image),
  );
}
