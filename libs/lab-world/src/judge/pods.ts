import type { Pod } from '@sluice/kubernetes';
import { subsetsOf } from '../stand-ins/istio';
import { laneName, type Lane } from '../stand-ins/router';
import type { World } from '../stand-ins/world';
import { hasLabels, isJobPod, isTerminating, selects, versionOf } from '../support/objects';

/** The pods that a lane's objects select, whatever the data plane has made of that so far. */
export function podsOn({ mirror }: World, lane: Lane): Pod[] {
  const service = mirror.get('Service', lane.service);
  const subset = lane.subset ? subsetsOf(mirror.all('DestinationRule')).get(laneName(lane)) : {};
  if (!subset) return [];
  return mirror
    .all('Pod')
    .filter(({ metadata: { labels } }) => selects(service, labels) && hasLabels(labels, subset));
}

/** A version's pods that are not terminating. */
export function livePods({ mirror }: World, version: string): Pod[] {
  return mirror
    .all('Pod')
    .filter((pod) => !isTerminating(pod) && !isJobPod(pod) && versionOf(pod.spec) === version);
}

export function versionsOf(pods: readonly Pod[]): string[] {
  return [...new Set(pods.map((pod) => versionOf(pod.spec)))].sort();
}
