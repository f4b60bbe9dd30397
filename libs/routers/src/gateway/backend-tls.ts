import type { KubeObject } from '@sluice/kubernetes';
import { foundUnder } from '../references';
import type { Context } from '../route';

/** A BackendTLSPolicy names its Services, so a Gateway would send plain text to an experiment's. */
export async function whyWithoutTls({
  kube,
  id,
  lanes,
  experiment,
}: Context): Promise<string | undefined> {
  if (!experiment) return undefined;
  const policies = await kube.list('BackendTLSPolicy', id.namespace);
  const policyOf = (service: string): KubeObject | undefined =>
    policies.find((policy) =>
      foundUnder(policy, ['targetRefs']).some(({ name }) => name === service),
    );
  const like = lanes[experiment.lane];
  const policy = policyOf(like)?.metadata.name;
  const bare = Object.keys(experiment.weights).find((name) => !policyOf(name));
  return (
    policy &&
    bare &&
    `BackendTLSPolicy ${policy} has ${like} called with TLS, and none does so for ${bare}; ` +
      "give the template's Service a name, and add that to the policy"
  );
}
