import type { Ingress, IngressBackend, IngressPath, IngressRule } from '@sluice/kubernetes';
import { pathsOf, type Place } from '../ingress';

const USE_ANNOTATION = 'use-annotation';

/** The action annotation that a backend stands for, if it stands for one. */
export function actionOf({ service }: IngressBackend): string | undefined {
  return service?.port?.name === USE_ANNOTATION ? service.name : undefined;
}

export function withoutActions(
  rules: readonly IngressRule[],
  actions: readonly string[],
): IngressRule[] {
  return mapPaths(rules, (path) => (actions.includes(actionOf(path.backend) ?? '') ? [] : [path]));
}

/** Where the default backend's requests can be told apart: after every other path, on every host. */
const EVERY_PATH = { path: '/*', pathType: 'ImplementationSpecific' } as const;

export function placesOf(spec: Ingress['spec'], action: string): Place[] {
  return pathsOf(spec, EVERY_PATH).filter(({ path }) => actionOf(path.backend) === action);
}

/** A header route is a copy of each weighted path, put just before it so that it is tried first. */
export function withHeaderPaths(
  { rules = [], defaultBackend = {} }: Ingress['spec'],
  weighted: string,
  routes: readonly string[],
): IngressRule[] {
  const copies = (path: Omit<IngressPath, 'backend'>): IngressPath[] =>
    routes.map((name) => ({
      ...path,
      backend: { service: { name, port: { name: USE_ANNOTATION } } },
    }));
  const ahead = mapPaths(rules, (path) =>
    actionOf(path.backend) === weighted ? [...copies(path), path] : [path],
  );
  const isDefault = actionOf(defaultBackend) === weighted && routes.length > 0;
  return isDefault ? [...ahead, { http: { paths: copies(EVERY_PATH) } }] : ahead;
}

function mapPaths(
  rules: readonly IngressRule[],
  change: (path: IngressPath) => IngressPath[],
): IngressRule[] {
  return rules.flatMap((rule) => {
    if (!rule.http) return rule;
    const paths = rule.http.paths.flatMap(change);
    return paths.length > 0 ? { ...rule, http: { ...rule.http, paths } } : [];
  });
}
