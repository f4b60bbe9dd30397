import type { ImagePolicy } from '@sluice/domain';
import { compilePattern, ExprError } from '@sluice/expr';
import { defined, type Report } from '@sluice/manifest-core';
import semver from 'semver';
import { parseImage } from './image';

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
  const read = (field: Field): string | undefined => annotations[IMAGE_ANNOTATIONS[field]]?.trim();
  const refuse = (field: Field, message: string): void =>
    report.error(['metadata', 'annotations', IMAGE_ANNOTATIONS[field]], message);
  const given = (Object.keys(IMAGE_ANNOTATIONS) as Field[]).filter(
    (field) => read(field) !== undefined,
  );
  if (given.length === 0) return undefined;

  const image = parseImage(read('repository') ?? '');
  if (!image || image.tag || image.digest)
    refuse('repository', 'must name a repository, with no tag');
  // Image Updater joins the parts of a range with commas.
  const range = read('semver')?.replace(/\s*,\s*/g, ' ');
  const tag = read('digest');
  if ((range === undefined) === (tag === undefined)) {
    refuse('repository', `needs either ${IMAGE_ANNOTATIONS.semver} or ${IMAGE_ANNOTATIONS.digest}`);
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
