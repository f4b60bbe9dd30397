import { isService, layoutOf } from '@sluice/domain';
import type {
  Backend,
  ClusterFacts,
  Hash,
  Labels,
  RolloutId,
  SelectorFact,
  SelectorWrite,
} from '@sluice/domain';
import type { Scope } from '@sluice/saga';
import { MANAGED_BY } from '../argo';
import type { Service } from '../objects';
import { OWN_HASH_LABEL, pinned, readSelector, unmatchedLabel, unpinned } from '../selectors';
import { epochOf, stamp, stampedBy } from '../stamps';
import { replacing, type Patch } from '../writes';
import { hashOn, hasOwnHash } from './replica-sets';
import type { Snapshot } from './snapshot';

type ServiceFacts = Pick<ClusterFacts, 'selectors' | 'shared' | 'problems'>;

export function servicesOf({ wiring }: Scope): readonly string[] {
  return layoutOf(wiring)
    .members.map(({ backend }) => backend)
    .filter(isService);
}

export function serviceFacts(seen: Snapshot, podLabels?: Labels): ServiceFacts {
  const { scope, services } = seen;
  const { id, wiring } = scope;
  const names = servicesOf(scope);
  const selectors: Record<Backend, SelectorFact> = {};
  const problems: string[] = [];
  for (const name of names) {
    const service = services.find(({ metadata }) => metadata.name === name);
    const fault = service
      ? faultOf(id, service, podLabels)
      : `does not exist in namespace ${id.namespace}`;
    if (fault) problems.push(`Service ${name} ${fault}`);
    if (!service) continue;
    const { selector } = service.spec;
    // An object has taken the rollout over since, and the revision's pods will lack this label.
    const isOutdated = selector?.[OWN_HASH_LABEL] && !ownPin(seen, selector[OWN_HASH_LABEL]);
    selectors[name] = readSelector(selector, isOutdated ? 0 : epochOf(service, id));
  }
  const isShared = ({ metadata, spec: { selector = {} } }: Service): boolean =>
    !names.includes(metadata.name) &&
    Object.keys(selector).length > 0 &&
    !unmatchedLabel(selector, podLabels ?? {});
  const shared =
    wiring.kind === 'basic' ? services.filter(isShared).map(({ metadata }) => metadata.name) : [];
  return { selectors, shared, problems };
}

function faultOf(
  id: RolloutId,
  service: Service,
  podLabels: Labels | undefined,
): string | undefined {
  const { selector } = service.spec;
  const other = stampedBy(service).find((name) => name !== id.name);
  if (other && readSelector(selector, 0).selects !== 'all') {
    return `belongs to the rollout ${other}; if that is gone, delete the annotation epoch.sluice/${other}`;
  }
  const unmatched = podLabels && unmatchedLabel(unpinned(selector), podLabels);
  return unmatched && `selects ${unmatched}, which the pod template lacks`;
}

function ownPin({ scope, replicaSets }: Snapshot, hash: Hash): Labels | undefined {
  const replicaSet = replicaSets.find((each) => hashOn(each) === hash);
  return hasOwnHash(scope, replicaSet) ? { [OWN_HASH_LABEL]: hash } : undefined;
}

export function servicePatch(
  seen: Snapshot,
  service: Service,
  { selects, epoch }: SelectorWrite,
): Patch {
  const { id, owner } = seen.scope;
  const { selector } = service.spec;
  const formerOwners = stampedBy(service).map((name) => stamp({ ...id, name }, 0));
  const marks = { ...stamp(id, epoch), ...(owner && { [MANAGED_BY]: id.name }) };
  const own = selects !== 'all' && selects.length === 1 && ownPin(seen, selects[0]);
  return {
    metadata: { annotations: replacing(Object.assign({}, ...formerOwners), marks) },
    spec: { selector: replacing(selector, { ...pinned(selector, selects, epoch), ...own }) },
  };
}
