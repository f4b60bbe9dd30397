// How the load balancer controller takes a listener from its rules to the wanted ones: one call at
// a time, each of which requests follow by itself. peers/alb.e2e.spec.ts holds it to the real one.
import { sameJson } from '../../support/json';
import type { RuleCall } from '../settings';
import type { AlbRoute } from './blueprint';

export type Rule = AlbRoute & { readonly priority: number };

/** One listener, as the calls of the ELBv2 API change it. */
export interface RuleApi {
  /** Without the default rule. */
  readonly rules: () => readonly Rule[];
  /** Resolves to false if AWS refuses a rule for its quota. */
  call(action: RuleCall, change: (rules: readonly Rule[]) => readonly Rule[]): Promise<boolean>;
}

/** Where rules wait to be deleted, so that they hide no new one. */
const LAST_PRIORITY = 50_000;

export function isSameRule(left: AlbRoute | undefined, right: AlbRoute | undefined): boolean {
  const settings = (route: AlbRoute | undefined): unknown =>
    route && {
      conditions: route.conditions,
      legs: route.legs.map(({ pool, weight }) => ({ pool, weight })),
      stickyMs: route.stickyMs ?? 0,
      status: route.legs.length > 0 ? 0 : (route.status ?? 503),
    };
  return sameJson(settings(left), settings(right));
}

/** Resolves to false if a rule could not be created. The controller then leaves the other listeners. */
export async function syncRules(api: RuleApi, routes: readonly AlbRoute[]): Promise<boolean> {
  const spare = [...api.rules()];
  const take = (isWanted: (rule: Rule) => boolean): Rule | undefined => {
    const index = spare.findIndex(isWanted);
    return index < 0 ? undefined : spare.splice(index, 1)[0];
  };
  // A rule is kept only if nothing of it changes. The others are paired by priority, whatever they are for.
  const wanted = routes.map((route, index): Rule => ({ ...route, priority: index + 1 }));
  const kept = wanted.map((rule) => take((each) => isSameRule(each, rule)));
  const paired = wanted.map((rule, index) =>
    kept[index] ? undefined : take(({ priority }) => priority === rule.priority),
  );

  let doomed = spare;
  if (wanted.some(({ priority }, index) => kept[index] && kept[index].priority !== priority)) {
    const staying = wanted.flatMap((rule, index) => (kept[index] ? rule : (paired[index] ?? [])));
    doomed = spare.map((rule, index) => ({ ...rule, priority: LAST_PRIORITY - index }));
    await api.call('SetRulePriorities', () => [...staying, ...doomed]);
  }
  for (const rule of wanted.filter((_rule, index) => paired[index])) {
    await api.call('ModifyRule', (rules) =>
      rules.map((each) => (each.priority === rule.priority ? rule : each)),
    );
  }
  const deleteOne = async (): Promise<boolean> => {
    const rule = doomed.shift();
    return !!rule && api.call('DeleteRule', (rules) => rules.filter((each) => each !== rule));
  };
  for (const rule of wanted.filter((_rule, index) => !kept[index] && !paired[index])) {
    // At the quota it makes room, one rule at a time.
    while (!(await api.call('CreateRule', (rules) => [...rules, rule])))
      if (!(await deleteOne())) return false;
  }
  while (await deleteOne());
  return true;
}
