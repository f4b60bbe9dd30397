import { type ImagePolicy, parseImage } from '@sluice/domain';
import { compilePattern, ExprError } from '@sluice/expr';
import { defined, type Report } from '@sluice/manifest-core';
import semver from 'semver';

export const IMAGE_ANNOTATIONS = {
  repository: 'sluice/image-repository',
  semver: 'sluice/image-semver',
  digest: 'sluice/image-digest',
  allowTags: 'sluice/image-allow-tags',
  ignoreTags: 'sluice/image-ignore-tags',
} as const;

type Field = keyof typeof IMAGE_ANNOTATIONS;

/** The annotations by which a rollout opts in to image webhooks. */
export function readImagePolicy(
  annotations: Readonly<Record<string, string | undefined>>,
  report: Report,
): ImagePolicy | undefined {
  const keyOf = (field: Field): string => IMAGE_ANNOTATIONS[field];
  if (Object.values(IMAGE_ANNOTATIONS).every((key) => annotations[key] === undefined))
    return undefined;
  return toImagePolicy(
    (field) => annotations[keyOf(field)]?.trim(),
    (field, message) => report.error(['metadata', 'annotations', keyOf(field)], message),
    keyOf,
  );
}

/** A train has the same fields under other names. */
export function toImagePolicy(
  read: (field: Field) => string | undefined,
  refuse: (field: Field, message: string) => void,
  nameOf: (field: Field) => string,
): ImagePolicy {
  const image = parseImage(read('repository') ?? '');
  if (!image || image.tag || image.digest)
    refuse('repository', 'must name a repository, with no tag');
  // Image Updater joins the parts of a range with commas.
  const range = read('semver')?.replace(/\s*,\s*/g, ' ');
  const tag = read('digest');
  if ((range === undefined) === (tag === undefined)) {
    refuse('repository', `needs either ${nameOf('semver')} or ${nameOf('digest')}`);
  }
  if (range !== undefined && !(range && semver.validRange(range)))
    refuse('semver', 'must be a range such as ^2.4 or *');
  if (tag !== undefined && !parseImage(`image:${tag}`)?.tag)
    refuse('digest', 'must be the tag to follow');
  const allowTags = read('allowTags')?.replace(/^regexp:/, '');
  try {
    if (allowTags) compilePattern(allowTags);
  } catch (error) {
    if (!(error instanceof ExprError)) throw error;
    refuse('allowTags', error.message);
  }
  const ignoreTags = (read('ignoreTags') ?? '')
    .split(',')
    .map((glob) => glob.trim())
    .filter(Boolean);
  if (ignoreTags.some((glob) => !/^([\w.*?-]|\[[\w.-]+\]){1,128}$/.test(glob))) {
    refuse('ignoreTags', 'must list tags with commas, which may have *, ? and [a-z]');
  }
  const follow = tag === undefined ? { range: range ?? '' } : { digestOf: tag };
  return defined({ repository: image?.repository ?? '', follow, allowTags, ignoreTags });
}
