import {
  type Command,
  containersOf,
  type Image,
  type ImagePolicy,
  type Offer,
  parseImage,
  type Rollout,
  type Train,
  type TrainCommand,
} from '@sluice/domain';
import { compilePattern } from '@sluice/expr';
import picomatch from 'picomatch';
import semver from 'semver';

/** An image that a registry or Argo CD has told of. */
export interface Announced extends Image {
  readonly pushedAt?: number;
}

/** cosign's signatures and attestations, and OCI's referrers, are pushed as tags of this form. */
const ARTIFACT = /^sha\d+-[0-9a-f]{32,}(\.\w+)?$/;

export function policyFor(
  state: Rollout | undefined,
  { repository }: Image,
): ImagePolicy | undefined {
  const policy = state?.standing === 'removed' ? undefined : state?.config.settings.imagePolicy;
  return policy?.repository === repository ? policy : undefined;
}

/** What a rollout makes of an image. It depends on all that has come before, and not on its order. */
export function commandFor(state: Rollout | undefined, image: Announced): Command {
  const policy = policyFor(state, image);
  const template = state?.revisions[state.requested ?? '']?.template;
  const running = (template ? containersOf(template) : []).flatMap(({ name, image: written }) => {
    const current = parseImage(written);
    return current?.repository === image.repository ? { container: name, current } : [];
  });
  const suffix = suffixOf(image, policy);
  const offer = { image: image.repository + suffix, pushedAt: image.pushedAt };
  const objection =
    !state || !policy || running.length === 0
      ? 'no container of the rollout follows this repository'
      : (objectionToTag(policy, image) ?? objectionToAge(policy, image, knownTo(state, image)));
  if (objection)
    return {
      type: 'declineImage',
      image: offer.image,
      message: `${offer.image} is not released: ${objection}`,
    };
  // Each container keeps the repository as its manifest spells it.
  const images = Object.fromEntries(
    running.map(({ container, current }) => [container, current.name + suffix]),
  );
  return { type: 'offerImage', offer, images };
}

/** What a train makes of the images of one announcement. Undefined if it follows none of their repositories. */
export function trainCommandFor(
  train: Train,
  members: readonly Rollout[],
  images: readonly Announced[],
  by: string,
): TrainCommand | undefined {
  const offers: Offer[] = [];
  const declined: string[] = [];
  const had: Offer[] = [
    ...train.offers,
    ...train.runs.flatMap((run) => run.images.map((image) => ({ image }))),
  ];
  for (const policy of train.spec.imagePolicies) {
    for (const image of highestFirst(images).filter(
      (each) => each.repository === policy.repository,
    )) {
      const known = [
        ...members.flatMap((state) => knownTo(state, image)),
        ...ofRepository(had, image),
      ];
      const objection = objectionToTag(policy, image) ?? objectionToAge(policy, image, known);
      const offer = { image: image.repository + suffixOf(image, policy), pushedAt: image.pushedAt };
      if (!objection) {
        offers.push(offer);
        break;
      }
      declined.push(
        `${offer.image} is not released: ${objection.replace('the rollout', 'the train')}`,
      );
    }
  }
  if (offers.length > 0)
    return { type: 'run', images: offers.map(({ image }) => image), by, offers };
  return declined[0] === undefined ? undefined : { type: 'decline', message: declined[0] };
}

function suffixOf({ tag, digest }: Image, policy: ImagePolicy | undefined): string {
  const isPinned = digest && policy && 'digestOf' in policy.follow;
  return `${tag ? `:${tag}` : ''}${isPinned ? `@${digest}` : ''}`;
}

function objectionToTag(
  { follow, allowTags, ignoreTags }: ImagePolicy,
  { tag, digest }: Image,
): string | undefined {
  if (!tag) return 'it has no tag';
  if (ARTIFACT.test(tag)) return 'it is a signature or another artifact, and not an image';
  if (allowTags && !compilePattern(allowTags).isIn(tag))
    return 'its tag is not among those allowed';
  if (ignoreTags.some((glob) => picomatch.isMatch(tag, glob)))
    return 'its tag is among those ignored';
  if ('digestOf' in follow) {
    if (tag !== follow.digestOf) return `the rollout follows the tag ${follow.digestOf}`;
    return digest ? undefined : 'the registry sent no digest';
  }
  const version = versionOf(tag);
  if (!version) return 'its tag is not a version';
  return semver.satisfies(version, follow.range) ? undefined : `it is outside ${follow.range}`;
}

interface Known extends Announced {
  readonly isRequested: boolean;
}

/** The images of this repository that the rollout has had, aborted and undone ones too. */
function knownTo(state: Rollout, of: Image): Known[] {
  const ofRevisions = Object.values(state.revisions).flatMap(({ hash, template }) =>
    containersOf(template).map(({ image }) => ({ image, isRequested: hash === state.requested })),
  );
  return ofRepository([...ofRevisions, ...state.offers], of);
}

function ofRepository(
  all: readonly (Offer & { isRequested?: boolean })[],
  { repository }: Image,
): Known[] {
  return all.flatMap(({ image, pushedAt, isRequested = false }) => {
    const parsed = parseImage(image);
    return parsed?.repository === repository ? { ...parsed, pushedAt, isRequested } : [];
  });
}

function objectionToAge(
  { follow }: ImagePolicy,
  image: Announced,
  known: readonly Known[],
): string | undefined {
  if ('digestOf' in follow) {
    if (known.some(({ digest }) => digest === image.digest))
      return 'the rollout has had it already';
    const isLate = known.some(({ pushedAt = 0 }) => pushedAt > (image.pushedAt ?? Infinity));
    return isLate ? 'a later push has been delivered before it' : undefined;
  }
  const version = versionOf(image.tag) ?? '';
  // One that has been left behind outside the range, such as a mistaken 99.0.0, is no yardstick.
  const rivals = known.flatMap(({ tag, isRequested }) => {
    const other = versionOf(tag);
    return other && (isRequested || semver.satisfies(other, follow.range)) ? other : [];
  });
  const [highest] = semver.rsort(rivals);
  if (!highest || semver.gt(version, highest)) return undefined;
  return semver.eq(version, highest)
    ? 'the rollout has had it already'
    : `the rollout has had ${highest}, which is higher`;
}

/** As leniently as Image Updater: with or without a `v`, and with missing parts as zero. */
function versionOf(tag = ''): string | undefined {
  const [, major, minor = '0', patch = '0', suffix = ''] =
    /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-.+)?$/.exec(tag) ?? [];
  return semver.valid(`${major}.${minor}.${patch}${suffix}`, { loose: true }) ?? undefined;
}

/** Several tags of one push: the highest goes first, so that the others start nothing. */
export function highestFirst(images: readonly Announced[]): Announced[] {
  return images.toSorted((a, b) =>
    semver.rcompare(versionOf(a.tag) ?? '0.0.0', versionOf(b.tag) ?? '0.0.0'),
  );
}
