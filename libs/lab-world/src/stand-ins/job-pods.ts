import type { Container } from '@sluice/domain';
import type { Pod } from '@sluice/kubernetes';
import { isJobPod, isTerminating, tagOf } from '../support/objects';
import { reconciler, type Surroundings } from './surroundings';

type End = 'Succeeded' | 'Failed';

/** The status of a pod that has an image which cannot be pulled, if it has one. */
function stuckStatus({ spec }: Pod, { settings }: Surroundings): object | undefined {
  const lists = {
    initContainerStatuses: (spec['initContainers'] ?? []) as readonly Container[],
    containerStatuses: spec.containers,
  };
  for (const [field, containers] of Object.entries(lists)) {
    const stuck = containers.find(({ image = '' }) => settings.images[tagOf(image)]?.unpullable);
    if (!stuck) continue;
    const { name, image } = stuck;
    const waiting = { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` };
    const status = { name, image, imageID: '', ready: false, restartCount: 0, state: { waiting } };
    return { phase: 'Pending', [field]: [status] };
  }
  return undefined;
}

/** The kubelet's part in a Job: `sleep N` succeeds after N s, `false` fails, and all else succeeds. */
export function runJobPods(world: Surroundings): void {
  const { kube, mirror, namespace, clock } = world;
  const ends = new Map<string, End | undefined>();
  const stuck = new Map<string, object>();

  const report = reconciler(world, (name) => {
    const pod = mirror.get('Pod', name);
    if (!pod) return undefined;
    const { uid, resourceVersion, deletionGracePeriodSeconds } = pod.metadata;
    if (isTerminating(pod)) {
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      return deletionGracePeriodSeconds ? kube.delete('Pod', namespace, name, options) : undefined;
    }
    if (stuck.has(uid)) {
      const patch = { metadata: { resourceVersion }, status: stuck.get(uid) };
      const isReported = pod.status?.initContainerStatuses ?? pod.status?.containerStatuses;
      return isReported ? undefined : kube.patch('Pod', namespace, name, patch, 'status');
    }
    const phase = ends.get(uid) ?? 'Running';
    if (pod.status?.phase === phase) return undefined;
    return kube.patch(
      'Pod',
      namespace,
      name,
      { metadata: { resourceVersion }, status: { phase } },
      'status',
    );
  });

  function start({ metadata: { uid, name }, spec }: Pod): void {
    const { command = [], args = [] } = spec.containers[0] as Record<string, string[] | undefined>;
    const line = [...command, ...args].join(' ');
    const seconds = Number(/\bsleep\s+(\d+)/.exec(line)?.[1] ?? 0);
    const end = /\bfalse\b|\bexit\s+[1-9]/.test(line) ? 'Failed' : 'Succeeded';
    ends.set(uid, undefined);
    clock.after(world.settings.podStart + seconds * 1000, () => {
      if (!mirror.get('Pod', name)) return;
      ends.set(uid, end);
      world.changed(() => `pod ${name} of a Job has ${end.toLowerCase()}`);
      report(name);
    });
  }

  mirror.on('Pod', (pod, _before, name) => {
    if (!pod || !isJobPod(pod)) return;
    const { uid } = pod.metadata;
    if (!ends.has(uid) && !stuck.has(uid)) {
      const status = stuckStatus(pod, world);
      if (status) stuck.set(uid, status);
      else start(pod);
    }
    report(name);
  });
}
