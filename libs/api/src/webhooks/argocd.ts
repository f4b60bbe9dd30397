import { parseImage } from '@sluice/domain';
import { z } from 'zod';
import * as fields from '../operations/fields';
import { parse } from '../operations/operation';
import { ignored, pushed, type Sender } from './sender';

const MOST = 1000;

/** The body that examples/argocd-notifications.yaml sends. */
const synced = z.object({
  namespace: z.union([z.literal(''), fields.namespace]).nullish(),
  syncedAt: z.string().nullish(),
  kustomizeImages: z.array(z.string()).max(MOST).nullish(),
  helmParameters: z
    .array(z.object({ name: z.string(), value: z.string().default('') }))
    .max(MOST)
    .nullish(),
});

/** What Image Updater has written to an Application. */
export const argoCd: Sender = ({ json }) => {
  const { namespace, syncedAt: at, kustomizeImages, helmParameters } = parse(synced, json);
  const references = [
    // What is left of "=" is the name in the manifests, which is often a placeholder.
    ...(kustomizeImages ?? []).map((entry) => entry.slice(entry.indexOf('=') + 1)),
    ...helmImages(new Map(helmParameters?.map(({ name, value }) => [name, value]))),
  ];
  const images = [...new Set(references)].flatMap((reference) => {
    const image = parseImage(reference);
    return image?.tag ? pushed(image.name, { ...image, at }) : [];
  });
  return {
    namespace: namespace || undefined,
    ...(images.length > 0 ? { images } : ignored('the Application sets no image')),
  };
};

/** One parameter with a whole reference, or a `tag` with a `name` or a `repository` beside it. */
function helmImages(parameters: ReadonlyMap<string, string>): string[] {
  return [...parameters].map(([name, value]) => {
    const stem = /^(.*)tag$/is.exec(name)?.[1];
    if (stem === undefined) return value;
    const beside = (...words: string[]): string | undefined =>
      words.map((word) => parameters.get(stem + word)).find(Boolean);
    const path =
      beside('repository', 'name', 'image', 'Repository', 'Name') ?? parameters.get(stem);
    return path
      ? `${[beside('registry', 'Registry'), path].filter(Boolean).join('/')}:${value}`
      : '';
  });
}
