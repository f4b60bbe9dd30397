import type { Ingress, IngressBackend, IngressPath } from '@sluice/kubernetes';
import { ANY_PATH, textMatch } from './matches';
import type { PathMatch } from './router';

/** Reads annotations under any prefix, since a controller can be started with one of its own. */
export function annotation({ metadata }: Ingress, name: string): string | undefined {
  const suffix = `/${name}`;
  for (const key in metadata.annotations) {
    if (key.endsWith(suffix)) return metadata.annotations[key];
  }
  return undefined;
}

/** Every Ingress that is not for an ALB goes to nginx. */
export function isForAlb(ingress: Ingress): boolean {
  const named = ingress.spec.ingressClassName ?? annotation(ingress, 'ingress.class');
  if (named !== undefined) return /\balb\b/.test(named);
  return Object.keys(ingress.metadata.annotations ?? {}).some((key) => key.startsWith('alb.'));
}

export interface IngressEntry {
  readonly host: string;
  readonly path: IngressPath;
  readonly backend: NonNullable<IngressBackend['service']>;
}

/** Exact paths, then prefixes from the longest, then the rest as listed. */
function precedence({ pathType, path = '/' }: IngressPath): number {
  if (pathType === 'Exact') return -Infinity;
  return pathType === 'Prefix' ? -path.length : 0;
}

/** An Ingress's paths in the order in which they are tried, and its default backend last. */
export function entriesOf({ spec }: Ingress): IngressEntry[] {
  const fallback = spec.defaultBackend && { http: { paths: [{ backend: spec.defaultBackend }] } };
  const rules: NonNullable<typeof spec.rules> = [
    ...(spec.rules ?? []),
    ...(fallback ? [fallback] : []),
  ];
  return rules.flatMap(({ host = '*', http }) =>
    (http?.paths ?? [])
      .toSorted((a, b) => precedence(a) - precedence(b) || 0)
      .flatMap((path) =>
        path.backend.service ? [{ host, path, backend: path.backend.service }] : [],
      ),
  );
}

export function pathMatch(
  { path, pathType }: IngressPath,
  other: 'wildcard' | 'prefix',
): PathMatch {
  if (!path) return ANY_PATH;
  if (pathType === 'Exact') return textMatch('exact', path);
  return textMatch(pathType === 'Prefix' ? 'segments' : other, path);
}
