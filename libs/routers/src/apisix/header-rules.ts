// A header route is a rule in the ApisixRoute itself. Argo makes a second ApisixRoute for it, but a
// creation cannot be fenced: a stalled worker could bring it back after the canary's pods had gone.
import type { HeaderRoute } from '@sluice/domain';
import type { KubeObject } from '@sluice/kubernetes';
import type { Context } from '../route';
import type { Entry, Rule } from './objects';

export function headerRuleName(rule: string, route: string): string {
  return `${rule}-${route}`;
}

/** A copy of a weighted rule, so that it takes only that rule's requests and has its plugins. */
export function headerRule(
  { upstreams, ...rule }: Rule,
  { name, matches }: HeaderRoute,
  backend: Entry,
): Rule {
  const tests = matches.map(({ header, type, value }) => ({
    subject: { scope: 'Header', name: header },
    op: type === 'exact' ? 'Equal' : 'RegexMatch',
    value: type === 'prefix' ? `^${value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}` : value,
  }));
  return {
    ...rule,
    name: headerRuleName(rule.name, name),
    priority: (rule.priority ?? 0) + 1,
    match: { ...rule.match, exprs: [...(rule.match?.exprs ?? []), ...tests] },
    backends: [{ ...backend, weight: 100 }],
  };
}

/** Among the rules for one path, the priority decides. A copy's is one higher, so it would tie with such a rule. */
export function tiesWithCopy(weighted: Rule, other: Rule): boolean {
  const [{ hosts: these = [], paths = [] }, { hosts: those = [], paths: theirs = [] }] = [
    weighted.match ?? {},
    other.match ?? {},
  ];
  return (
    (other.priority ?? 0) === (weighted.priority ?? 0) + 1 &&
    paths.some((path) => theirs.includes(path)) &&
    (these.length === 0 ||
      those.length === 0 ||
      these.some((one) => those.some((host) => coversHost(one, host) || coversHost(host, one))))
  );
}

function coversHost(pattern: string, host: string): boolean {
  return pattern.startsWith('*') ? host.endsWith(pattern.slice(1)) : pattern === host;
}

/** The header routes that Argo had made when Sluice took over. Nothing else would ever remove them. */
export async function leftByArgo({ kube, id, wiring }: Context): Promise<KubeObject[]> {
  if (wiring.managedRoutes.length === 0) return [];
  return (await kube.list('ApisixRoute', id.namespace)).filter(
    ({ metadata }) =>
      wiring.managedRoutes.includes(metadata.name) &&
      !metadata.deletionTimestamp &&
      metadata.ownerReferences?.some(
        ({ kind, name, controller }) => controller && kind === 'Rollout' && name === id.name,
      ),
  );
}
