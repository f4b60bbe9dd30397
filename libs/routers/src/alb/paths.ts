import type { IngressBackend, IngressPath, IngressRule } from '@sluice/kubernetes';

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

/** A header route is a copy of each weighted path, put just before it so that it is tried first. */
export function withHeaderPaths(
  rules: readonly IngressRule[],
  weighted: string,
  routes: readonly string[],
): IngressRule[] {
  const copy = (path: IngressPath, name: string): IngressPath => ({
    ...path,
    backend: { service: { name, port: { name: USE_ANNOTATION } } },
  });
  return mapPaths(rules, (path) =>
    actionOf(path.backend) === weighted
      ? [...routes.map((name) => copy(path, name)), path]
      : [path],
  );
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
