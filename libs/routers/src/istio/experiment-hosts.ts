// A route reaches an experiment by its Services' own host names, so nothing that Istio attaches to a
// lane's host holds for them.
import type { KubeObject } from '@sluice/kubernetes';
import { foundUnder } from '../references';
import type { Context } from '../route';
import { destinationRule, serviceAt } from './objects';
import type { Addressing } from './subsets';

export interface ExperimentHosts {
  /** The lane's only port. A route need not name that, but must where the experiment's Service has more. */
  readonly port?: number | undefined;
  readonly whyUnfit?: string | undefined;
}

export async function readExperimentHosts(
  { kube, id: { namespace }, lanes, experiment }: Context,
  { subsets }: Addressing,
): Promise<ExperimentHosts> {
  if (!experiment) return {};
  const lane = lanes[experiment.lane];
  const like = subsets?.[lane]?.fact.service ?? lane;
  const [service, rules] = await Promise.all([
    kube.get('Service', namespace, like),
    kube.list('DestinationRule', undefined),
  ]);
  const tlsRuleOf = (name: string): KubeObject | undefined =>
    rules.find((rule) => originatesTls(rule) && isFor(rule, name, namespace));
  const rule = tlsRuleOf(like)?.metadata;
  const bare = Object.keys(experiment.weights).find((name) => !tlsRuleOf(name));
  const [only, other] = service?.spec.ports ?? [];
  return {
    port: other ? undefined : only?.port,
    whyUnfit:
      rule &&
      bare &&
      `DestinationRule ${rule.namespace}/${rule.name} has ${like} called with TLS, and none does so for ${bare}; ` +
        "give the template's Service a name, and a DestinationRule like that one",
  };
}

/** Istio sees to its own mutual TLS with no DestinationRule. */
function originatesTls(rule: KubeObject): boolean {
  return foundUnder(rule, ['tls']).some(({ mode }) => mode === 'SIMPLE' || mode === 'MUTUAL');
}

function isFor(rule: KubeObject, service: string, namespace: string): boolean {
  const host = destinationRule.safeParse(rule).data?.spec.host ?? '';
  return host.startsWith('*')
    ? `${service}.${namespace}.svc.cluster.local`.endsWith(host.slice(1))
    : serviceAt(host, namespace, rule.metadata.namespace) === service;
}
