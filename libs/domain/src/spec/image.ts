export interface Image {
  /** With its registry, and `library/` where Docker Hub implies it, so that equal means the same. */
  readonly repository: string;
  /** The repository as it was written. */
  readonly name: string;
  readonly tag?: string | undefined;
  readonly digest?: string | undefined;
}

const HOST = /^[a-z0-9][a-z0-9.-]*(:\d{1,5})?$/i;
const SEGMENT = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;
const REFERENCE = /^([^@]+?)(?::(\w[\w.-]{0,127}))?(?:@([a-z0-9+._-]+:[a-f0-9]{32,128}))?$/;
const LONGEST = 512;

/** Reads `[host[:port]/]path[:tag][@digest]`. Undefined if it is not that. */
export function parseImage(reference: string): Image | undefined {
  const [, name, tag, digest] = (reference.length <= LONGEST && REFERENCE.exec(reference)) || [];
  if (!name) return undefined;
  const [first = '', ...rest] = name.split('/');
  const hasHost = rest.length > 0 && (/[.:A-Z]/.test(first) || first === 'localhost');
  const path = hasHost ? rest : [first, ...rest];
  if ((hasHost && !HOST.test(first)) || !path.every((segment) => SEGMENT.test(segment)))
    return undefined;
  const host = hasHost
    ? first.toLowerCase().replace(/^(index|registry-1)\.docker\.io$/, 'docker.io')
    : 'docker.io';
  const implied = host === 'docker.io' && path.length === 1 ? ['library'] : [];
  return { repository: [host, ...implied, ...path].join('/'), name, tag, digest };
}

/** Whether a container's image is the one that someone has named, by its tag or by its digest. */
export function isImage(reference: string, named: string): boolean {
  const [image, wanted] = [parseImage(reference), parseImage(named)];
  if (!image || !wanted) return reference === named;
  if (image.repository !== wanted.repository) return false;
  if (wanted.digest) return image.digest === wanted.digest;
  return (image.tag ?? (image.digest ? undefined : 'latest')) === (wanted.tag ?? 'latest');
}
