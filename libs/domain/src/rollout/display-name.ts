// What people call a revision. With a sidecar, the first container's tag may be the same in every one.
import type { PodTemplate } from '../events/config';
import type { Hash, RevisionIdentity } from '../events/values';
import { containersOf } from './images';
import type { Rollout } from './state';

const DEFAULT_CONTAINER = 'kubectl.kubernetes.io/default-container';

/** By container. */
type Images = ReadonlyMap<string, string>;
type Named = Pick<RevisionIdentity, 'hash' | 'template'>;

/** Every event and wait names a revision, and the revisions seldom change. */
const known = new WeakMap<Rollout['revisions'], ReadonlyMap<Hash, string>>();

/** Of every revision that the rollout keeps. Two may have the same. */
export function displayNamesOf(state: Rollout): ReadonlyMap<Hash, string> {
  const names = known.get(state.revisions) ?? nameAll(oldestFirst(state), state.id.name);
  known.set(state.revisions, names);
  return names;
}

/** A revision that the rollout does not have yet is taken for its newest. */
export function displayNameOf(state: Rollout | undefined, revision: Named): string {
  const { hash } = revision;
  return (
    (state && displayNamesOf(state).get(hash)) ??
    nameAll([...(state ? oldestFirst(state) : []), revision], state?.id.name).get(hash) ??
    hash
  );
}

function oldestFirst({ revisions }: Rollout): readonly Named[] {
  return Object.values(revisions).sort((a, b) => a.firstNumber - b.firstNumber);
}

/** The main container's tag, such as `v2`. If only other containers have changed, `envoy 1.31`. */
function nameAll(revisions: readonly Named[], rollout = ''): ReadonlyMap<Hash, string> {
  const all = revisions.map(({ template }) => imagesOf(template));
  return new Map(
    revisions.map(({ hash, template }, index) => {
      const images = imagesOf(template);
      const before = all[index - 1] ?? images;
      const declared = [template.metadata?.annotations?.[DEFAULT_CONTAINER], rollout];
      const main = declared.find((name) => images.has(name ?? '')) ?? mostChanged(images, all);
      const changed = [...images].filter(([name, image]) => before.get(name) !== image);
      return changed.length === 0 || changed.some(([name]) => name === main)
        ? [hash, tagOf(images.get(main ?? '') ?? '')]
        : [hash, changed.map(([name, image]) => `${name} ${tagOf(image)}`).join(' + ')];
    }),
  );
}

/** The container that has had the most images. Of several, the one that changed first, or else the first. */
function mostChanged(images: Images, all: readonly Images[]): string | undefined {
  const ranked = [...images.keys()].map((name) => {
    const history = all.flatMap((each) => each.get(name) ?? []);
    const changedAt = history.findIndex((image) => image !== history[0]);
    return { name, variety: new Set(history).size, changedAt };
  });
  return ranked.sort((a, b) => b.variety - a.variety || a.changedAt - b.changedAt)[0]?.name;
}

function imagesOf(template: PodTemplate): Images {
  return new Map(containersOf(template).map(({ name, image }) => [name, image]));
}

function tagOf(image: string): string {
  const [name = '', digest] = image.split('@');
  return /:([^:/]+)$/.exec(name)?.[1] ?? digest?.slice(0, 'sha256:'.length + 12) ?? 'latest';
}
