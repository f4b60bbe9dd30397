import type { Pod } from '@sluice/kubernetes';
import { isJobPod, isTerminating } from '../support/objects';
import { reconciler, type Surroundings } from './surroundings';

type End = 'Succeeded' | 'Failed';

/** The kubelet's part in a Job: `sleep N` succeeds after N s, `false` fails, and all else succeeds. */
export function runJobPods(world: Surroundings): void {
  const { kube, mirror, namespace, clock } = world;
  const ends = new Map<string, End | undefined>();

  const report = reconciler(world, (name) => {
    const pod = mirror.get('Pod', name);
    if (!pod) return undefined;
    const { uid, resourceVersion, deletionGracePeriodSeconds } = pod.metadata;
    if (isTerminating(pod)) {
      const options = { gracePeriodSeconds: 0, preconditions: { uid } };
      return deletionGracePeriodSeconds ? kube.delete('Pod', namespace, name, options) : undefined;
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
    if (!ends.has(pod.metadata.uid)) start(pod);
    report(name);
  });
}
