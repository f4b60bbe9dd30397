import { isForExperiment } from './experiments';
import {
  filterRecord,
  isService,
  layoutOf,
  unmatchedLabel,
  type Backend,
  type ClusterFacts,
  type Hash,
  type Labels,
  type SelectorFact,
  type SelectorWrite,
  type ServiceFact,
} from '@sluice/domain';
import type { Scope } from '@sluice/saga';
import { MANAGED_BY } from '../argo';
import type { Service } from '../objects';
import { OWN_HASH_LABEL, pinned, readSelector, ROLLOUT_LABEL, unpinned } from '../selectors';
import { epochOf, stamp, stampedBy } from '../stamps';
import { replacing, type Patch } from '../writes';
import { drainEpochOf, isNarrowed } from './pod-drain';
import { hashOn, hasOwnHash } from './replica-sets';
import type { Snapshot } from './snapshot';

type ServiceFacts = Pick<ClusterFacts, 'selectors' | 'unnamed' | 'services' | 'problems'>;

export function servicesOf({ wiring }: Scope): readonly string[] {
  return layoutOf(wiring)
    .members.map(({ backend }) => backend)
    .filter(isService);
}

export function experimentServicesOf({ experiment }: Scope): readonly string[] {
  return experiment?.groups.flatMap(({ service }) => service ?? []) ?? [];
}

/** The labels that a pod must have in any role, to be selected. */
function fixedLabels({ roleKeys = [] }: Scope, { spec }: Service): Labels {
  return filterRecord(unpinned(spec.selector), (key) => !roleKeys.includes(key));
}

/** Whether the rollout names a Service, has narrowed it, or has pods that it may select. */
export function isConcerned(scope: Scope, service: Service, podLabels: readonly Labels[]): boolean {
  const { name } = service.metadata;
  const isWanted = experimentServicesOf(scope).includes(name);
  if (servicesOf(scope).includes(name) || isWanted || isNarrowed(scope.id, service)) return true;
  if (Object.keys(service.spec.selector ?? {}).length === 0) return false;
  const wanted = fixedLabels(scope, service);
  return podLabels.some((labels) => !unmatchedLabel(wanted, labels));
}

export function serviceFacts(seen: Snapshot, podLabels?: Labels): ServiceFacts {
  const { scope, services } = seen;
  const { id } = scope;
  const names = servicesOf(scope);
  const selectors: Record<Backend, SelectorFact> = {};
  const problems: string[] = [];
  for (const name of names) {
    const service = services.find(({ metadata }) => metadata.name === name);
    const fault = service
      ? faultOf(scope, service, podLabels)
      : `does not exist in namespace ${id.namespace}`;
    if (fault) problems.push(`Service ${name} ${fault}`);
    if (!service) continue;
    const { selector } = service.spec;
    // An object has taken the rollout over since, and the revision's pods will lack this label.
    const isOutdated = selector?.[OWN_HASH_LABEL] && !ownPin(seen, selector[OWN_HASH_LABEL]);
    selectors[name] = readSelector(selector, isOutdated ? 0 : epochOf(service, id));
  }
  const unnamed = services
    .filter(({ metadata }) => !names.includes(metadata.name))
    .map(({ metadata, spec }) => [metadata.name, readSelector(spec.selector, 0)] as const);
  return {
    selectors,
    unnamed: Object.fromEntries(unnamed),
    services: Object.fromEntries(
      services.map((each) => [each.metadata.name, serviceFact(scope, each)]),
    ),
    problems,
  };
}

function serviceFact({ id }: Scope, service: Service): ServiceFact {
  const { ports = [], type } = service.spec;
  return {
    ports,
    isExternal: type === 'LoadBalancer' || type === 'NodePort',
    isForExperiment:
      isForExperiment(service) && service.metadata.labels?.[ROLLOUT_LABEL] === id.name,
    drainEpoch: isNarrowed(id, service) ? (drainEpochOf(id, service) ?? 0) : undefined,
  };
}

function faultOf(
  scope: Scope,
  service: Service,
  podLabels: Labels | undefined,
): string | undefined {
  const { selector } = service.spec;
  const other = stampedBy(service).find(({ name }) => name !== scope.id.name)?.name;
  if (other && readSelector(selector, 0).selects !== 'all') {
    return `belongs to the rollout ${other}; if that is gone, delete the annotation epoch.sluice/${other}`;
  }
  const wanted = fixedLabels(scope, service);
  // While it selects the stable pods, only the release is in trouble, and the planner holds that.
  if (scope.stableLabels && !unmatchedLabel(wanted, scope.stableLabels)) return undefined;
  const unmatched = podLabels && unmatchedLabel(wanted, podLabels);
  return unmatched && `selects ${unmatched}, which the pod template lacks`;
}

function ownPin({ scope, replicaSets }: Snapshot, hash: Hash): Labels | undefined {
  const replicaSet = replicaSets.find((each) => hashOn(each) === hash);
  return hasOwnHash(scope, replicaSet) ? { [OWN_HASH_LABEL]: hash } : undefined;
}

export function servicePatch(seen: Snapshot, service: Service, write: SelectorWrite): Patch {
  const { id, owner } = seen.scope;
  const { selects, epoch } = write;
  const { selector } = service.spec;
  const after = pinned({ selector, annotations: service.metadata.annotations }, write);
  const formerOwners = stampedBy(service).map((owner) => stamp(owner, 0));
  const marks = {
    ...after.annotations,
    ...stamp(id, epoch),
    ...(owner && { [MANAGED_BY]: id.name }),
  };
  const own = selects !== 'all' && selects.length === 1 && ownPin(seen, selects[0]);
  return {
    metadata: { annotations: replacing(Object.assign({}, ...formerOwners), marks) },
    spec: { selector: replacing(selector, { ...after.selector, ...own }) },
  };
}
