import { isService, layoutOf } from '@sluice/domain';
import type {
  Backend,
  ClusterFacts,
  Labels,
  RolloutId,
  SelectorFact,
  SelectorWrite,
} from '@sluice/domain';
import type { Scope } from '@sluice/saga';
import type { Service } from '../objects';
import { pinned, readSelector, unmatchedLabel, unpinned } from '../selectors';
import { epochOf, stamp, stampedBy } from '../stamps';
import { replacing, type Patch } from '../writes';

type ServiceFacts = Pick<ClusterFacts, 'selectors' | 'shared' | 'problems'>;

export function servicesOf({ wiring }: Scope): readonly string[] {
  return layoutOf(wiring)
    .members.map(({ backend }) => backend)
    .filter(isService);
}

export function serviceFacts(
  scope: Scope,
  services: readonly Service[],
  podLabels?: Labels,
): ServiceFacts {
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
    if (service) selectors[name] = readSelector(service.spec.selector, epochOf(service, id));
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

export function servicePatch(
  id: RolloutId,
  seen: Service,
  { selects, epoch }: SelectorWrite,
): Patch {
  const { selector } = seen.spec;
  const formerOwners = stampedBy(seen).map((name) => stamp({ ...id, name }, 0));
  return {
    metadata: { annotations: replacing(Object.assign({}, ...formerOwners), stamp(id, epoch)) },
    spec: { selector: replacing(selector, pinned(selector, selects, epoch)) },
  };
}
