import {
  connectAccessReview,
  isServed,
  KubeError,
  type KubeSource,
  type MayI,
  type Permission,
  type RecordPlace,
} from '@sluice/kubernetes';
import { PERMISSIONS } from '@sluice/routers';
import { SHADOW_PERMISSIONS } from '@sluice/shadow';
import { type ConnectedCluster } from '../clusters/connect';
import type { Settings } from '../settings';
import { failure, type Finding, ok, warning } from './findings';

export interface ClusterCheckup {
  readonly findings: readonly Finding[];
  readonly isReachable: boolean;
}

export async function checkCluster(
  settings: Settings,
  cluster: ConnectedCluster,
): Promise<ClusterCheckup> {
  const mayI = connectAccessReview(cluster.source);
  const findings: Finding[] = [];
  try {
    for (const permission of settings.SLUICE_SHADOW ? SHADOW_PERMISSIONS : PERMISSIONS) {
      for (const place of placesOf(permission, settings, cluster))
        findings.push(...(await checkRule(mayI, permission, place)));
    }
    // Unlike a review, this is refused for a cluster that is listed twice.
    if (cluster.kube.cluster) await cluster.kube.now();
    if (findings.length === 0) findings.push(ok('Sluice has every permission that it needs'));
    if (!settings.SLUICE_SHADOW) findings.push(...(await checkDefinitions(cluster.source)));
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    const mend = cluster.kube.cluster
      ? 'check its entry in SLUICE_CONFIG, and that Sluice can reach it and sign in'
      : 'point KUBECONFIG at a context that works with kubectl, or run this in the pod';
    return { findings: [...findings, failure(error.message, mend)], isReachable: false };
  }
  return { findings, isReachable: true };
}

/** Releases go on without these, so nothing else would tell. They matter only where Rollouts are objects. */
export async function checkDefinitions(
  source: KubeSource | undefined,
): Promise<readonly Finding[]> {
  if (!(await isServed(source, 'Rollout'))) return [];
  const findings: Finding[] = [];
  for (const kind of ['AnalysisRun', 'Experiment'] as const) {
    if (await isServed(source, kind)) continue;
    const lack = `the cluster has no CRD for ${kind}, so a release shows none and none runs on its own`;
    findings.push(
      warning(lack, "apply deploy/crds.yaml, or set crds.enabled in the chart's values"),
    );
  }
  return findings;
}

/** With no namespace, all of them. With no name, every object. */
type Place = Partial<RecordPlace>;

function placesOf(
  { scope, name }: Permission,
  { recordPlace, subscriptions }: Settings,
  { namespaces, kube }: ConnectedCluster,
): readonly Place[] {
  // The record is kept on the default cluster alone.
  if (kube.cluster && (scope === 'home' || scope === 'record')) return [];
  if (name) {
    // The chart grants these everywhere, but Roles in the namespaces that are read will do.
    const teams = subscriptions.selfService ? (namespaces ?? [undefined]) : [];
    return [subscriptions.namespace, ...teams].map((namespace) => ({ namespace, name }));
  }
  return {
    cluster: [{}],
    namespace: namespaces?.map((namespace) => ({ namespace })) ?? [{}],
    home: [{ namespace: recordPlace.namespace }],
    record: [recordPlace],
  }[scope];
}

async function checkRule(
  mayI: MayI,
  permission: Permission,
  { namespace, name }: Place,
): Promise<readonly Finding[]> {
  const { group, resource, subresource, verbs, purpose } = permission;
  const allowed = await Promise.all(verbs.map((verb) => mayI(verb, permission, namespace, name)));
  const denied = verbs.filter((_, index) => !allowed[index]).join(', ');
  if (!denied) return [];
  const target = subresource ? `${resource}/${subresource}` : resource;
  const [where, role] = namespace
    ? [`namespace ${namespace}`, 'Role there']
    : ['all namespaces', 'ClusterRole'];
  const only = name ? `, resourceNames: [${name}]` : '';
  const isListed = namespace && permission.scope === 'namespace';
  return [
    (permission.isOptional ? warning : failure)(
      `Sluice may not ${denied} ${target} in ${where}, which it needs to ${purpose}`,
      `add to its ${role}: {apiGroups: ["${group}"], resources: [${target}]${only}, verbs: [${denied}]}${isListed ? '; with the chart, list the namespace in its values' : ''}`,
    ),
  ];
}
