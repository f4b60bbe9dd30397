// Rule 6: a Service that can be reached never points at nothing. This says which Services and subsets reach
// which pods, whether or not the Rollout names them. Whatever is about to change a label, a selector or a
// size asks here first.
import type { Labels, PodMetadata } from '../events/config';
import type { Backend, Hash, Selects } from '../events/values';
import { includes, selectionOf } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { findRevision, roleKeysOf, sizeOf, wiringOf } from '../rollout/state';
import { isService } from '../spec/layout';
import { isForMetrics } from '../spec/pod-defaults';
import { fingerprint } from '../support/fingerprint';
import { filterRecord } from '../support/records';
import { WORKLOAD, type PodFact, type UnnamedFact } from '../world/observation';
import { isNarrowed, livePods, membersOf, type View } from '../world/view';
import { isExposed } from './drain';

/** A Service or a subset, and the labels that its author selects pods by. */
export interface Selector {
  readonly backend: Backend;
  readonly selects: Selects;
  readonly labels: Labels;
}

/** Those that the Rollout does not name. Sluice never moves them, so the pods must fit them. */
export function unnamedSelectors(view: View): readonly Selector[] {
  const { unnamed } = view.seen;
  return Object.entries(unnamed)
    .filter(([, { service }]) => service === undefined || service in unnamed)
    .map(([backend, fact]) => ({ backend, selects: fact.selects, labels: labelsOf(view, fact) }));
}

export function namedSelectors({ seen }: View): readonly Selector[] {
  return Object.entries(seen.selectors).map(([backend, fact]) => ({ backend, ...fact }));
}

/** A subset narrows its Service. */
function labelsOf({ seen }: View, { labels, service }: UnnamedFact): Labels {
  return service === undefined ? labels : { ...seen.unnamed[service]?.labels, ...labels };
}

/** The first of `wanted` that `labels` lacks, as `key=value`. */
export function unmatchedLabel(wanted: Labels, labels: Labels): string | undefined {
  return Object.entries(wanted)
    .find(([key, value]) => labels[key] !== value)
    ?.join('=');
}

function templateLabels({ state, seen }: View, revision: Hash): Labels {
  const { template } =
    (revision === WORKLOAD ? seen.workload : findRevision(state, revision)) ?? {};
  return template?.metadata.labels ?? {};
}

/** Whether it selects a revision's pods while they have `role`. */
export function selectsAs(
  view: View,
  { selects, labels }: Selector,
  revision: Hash,
  role: PodMetadata | undefined,
): boolean {
  const carried = { ...templateLabels(view, revision), ...role?.labels };
  return includes(selects, revision) && !unmatchedLabel(labels, carried);
}

function withoutRoles({ state }: View, labels: Labels): Labels {
  const roleKeys = roleKeysOf(state.config.settings);
  return filterRecord(labels, (key) => !roleKeys.includes(key));
}

/** Whether a backend's selector matches a pod as both are now. */
export function isBehind(view: View, backend: Backend, pod: PodFact): boolean {
  const { selectors, unnamed, services } = view.seen;
  const fact = selectors[backend] ?? unnamed[backend];
  if (!fact) return true;
  const needsLabel = isService(backend)
    ? services[backend]?.drainEpoch !== undefined
    : isNarrowed(view);
  return (
    includes(fact.selects, pod.revision) &&
    (fact.pair === undefined || pod.pairs.includes(fact.pair)) &&
    !unmatchedLabel(labelsOf(view, fact), pod.labels) &&
    (pod.hasServingLabel || !needsLabel)
  );
}

/**
 * Whether a pod is behind a backend, and may be relied on to stay. Pods follow their ReplicaSet's role, so once
 * that has changed, a write that takes the pod's label off may be on its way.
 */
export function staysBehind(view: View, backend: Backend, pod: PodFact): boolean {
  return isBehind(view, backend, pod) && selectsOnceRelabelled(view, backend, pod);
}

/** Whether an unnamed backend does not select a pod, and will not when the pod has its ReplicaSet's role. */
export function staysOutOf(view: View, backend: Backend, pod: PodFact): boolean {
  return !isBehind(view, backend, pod) && !selectsOnceRelabelled(view, backend, pod);
}

/** Only an unnamed backend can say no, since those that Sluice pins select no role. */
function selectsOnceRelabelled(view: View, backend: Backend, pod: PodFact): boolean {
  const [fact, replicaSet] = [view.seen.unnamed[backend], view.seen.replicaSets[pod.revision]];
  if (!fact || !replicaSet) return true;
  const coming = {
    ...templateLabels(view, pod.revision),
    ...withoutRoles(view, pod.labels),
    ...replicaSet.role?.labels,
  };
  return !unmatchedLabel(labelsOf(view, fact), coming);
}

/**
 * A revision's role: its ReplicaSet's, or else the stable one if a pod has yet to lose that. The replicas
 * may rise before it does, so whether a Service rests on the role is asked again until then.
 */
export function roleInUse(view: View, revision: Hash): PodMetadata | undefined {
  const { stableMetadata } = view.state.config.settings;
  const role = view.seen.replicaSets[revision]?.role;
  if (role || !stableMetadata) return role;
  const stableRole = fingerprint(stableMetadata);
  return livePods(view, revision).some((pod) => pod.role === stableRole)
    ? stableMetadata
    : undefined;
}

/** The unnamed ones that select a revision's pods in the role that they have now. */
export function unnamedBackendsOf(view: View, revision: Hash): readonly Backend[] {
  const role = view.seen.replicaSets[revision]?.role;
  return unnamedSelectors(view)
    .filter((selector) => selectsAs(view, selector, revision, role))
    .map(({ backend }) => backend);
}

/** Every Service that selects a revision's pods in some role, or that Sluice may point at them. */
export function servicesFor(view: View, revision: Hash): readonly Backend[] {
  const carried = templateLabels(view, revision);
  const unnamed = unnamedSelectors(view).filter(
    ({ selects, labels }) =>
      includes(selects, revision) && !unmatchedLabel(withoutRoles(view, labels), carried),
  );
  return [...namedSelectors(view), ...unnamed].map(({ backend }) => backend).filter(isService);
}

/** The Services through which a request may still come to a revision's pods. */
export function servicesReaching(view: View, revision: Hash): readonly Backend[] {
  const { intent } = view.state;
  return servicesFor(view, revision).filter((service) => {
    const member = membersOf(view).find(({ backend }) => backend === service);
    if (!member || !(service in intent.selections)) return true;
    const { selects, leaving } = selectionOf(intent, service);
    const isSelected =
      includes(selects, revision) || leaving.some((entry) => entry.revision === revision);
    // A drained lane can be given traffic again while the revision has pods. At size 0 they need no drain.
    return isSelected && (isExposed(view, member) || sizeOf(view.state, revision) > 0);
  });
}

/** The unnamed ones that select the stable revision. */
export function stableSelectors(view: View, stable: Hash): readonly Selector[] {
  const { stableMetadata } = view.state.config.settings;
  return unnamedSelectors(view).filter(
    (selector) => selector.selects === 'all' && selectsAs(view, selector, stable, stableMetadata),
  );
}

/** Whether it goes by a role label, so that a canary's pods are never behind it. */
export function leavesOutCanary(view: View, selector: Selector, stable: Hash): boolean {
  return !selectsAs(view, selector, stable, view.state.config.settings.canaryMetadata);
}

/**
 * Whether some requests can go to the stable revision only, whatever the step says. It then needs
 * all its pods until its successor has taken over.
 */
export function servesStableAlone(view: View): boolean {
  const { state, seen } = view;
  const { stable } = state;
  const wiring = wiringOf(state);
  if (wiring.kind === 'blueGreen') return true;
  const selectors = stable === undefined ? [] : stableSelectors(view, stable);
  const byRole = selectors.filter((each) => leavesOutCanary(view, each, stable ?? ''));
  const own = [...byRole.map(({ backend }) => backend), wiring.stableService ?? []].flat();
  const isInUse = (backend: Backend): boolean =>
    seen.reached.includes(backend) || seen.services[backend]?.isExternal === true;
  if (wiring.kind === 'routed') return own.some((backend) => seen.reached.includes(backend));
  const takesRequests = ({ backend }: Selector): boolean =>
    !seen.services[backend]?.ports.every(isForMetrics);
  const hasShared = selectors.some((each) => !byRole.includes(each) && takesRequests(each));
  // Clients inside the cluster cannot be seen. With no Service for both revisions, they use these.
  return own.some(isInUse) || (own.length > 0 && !hasShared);
}

/** With no router and a Service for both revisions, the pods are the weights. */
export function isRolling(view: View): boolean {
  return wiringOf(view.state).kind === 'basic' && !servesStableAlone(view);
}

/** Why releasing a revision would leave a Service or a subset with no pod. */
export function whyUnselected(view: View, revision: Hash): string | undefined {
  const { stable, config } = view.state;
  if (stable === undefined) return undefined;
  const { stableMetadata, canaryMetadata } = config.settings;
  const named = namedSelectors(view).map(({ backend, labels }) => ({
    backend,
    labels: withoutRoles(view, labels),
    role: stableMetadata,
  }));
  const unnamed = stableSelectors(view, stable).map((each) => ({ ...each, role: stableMetadata }));
  // The Service behind the subsets must select a canary too.
  const hosts = Object.values(view.seen.selectors).flatMap(({ service: backend = '' }) => {
    const { labels } = view.seen.unnamed[backend] ?? {};
    return labels ? { backend, labels, role: canaryMetadata } : [];
  });
  for (const { backend, labels, role } of [...named, ...unnamed, ...hosts]) {
    const label = unmatchedLabel(labels, { ...templateLabels(view, revision), ...role?.labels });
    if (!label) continue;
    const kind = isService(backend) ? 'Service' : 'subset';
    return `${kind} ${backend} selects ${label}, which the pods of ${nameOf(view.state, revision)} would lack; put that label back, or take it out of the selector`;
  }
  return undefined;
}
