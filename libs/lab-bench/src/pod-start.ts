import { versionOf, type World } from '@sluice/lab-world';

/**
 * Times the world from the first size of a version's ReplicaSet until that many of its pods are healthy
 * targets. No setting gives this, since the real control plane has a share in it. The function that is
 * returned ends the timing, and gives the time.
 */
export function timePodStart(world: World, tag: string): () => number {
  let asked: { readonly pods: number; readonly at: number } | undefined;
  let ms: number | undefined;
  const stop = world.onChange(() => {
    const pods = replicasOf(world, tag);
    if (pods > 0) asked ??= { pods, at: world.clock.now() };
    if (!asked || targetsOf(world, tag) < asked.pods) return;
    // A target is healthy for this long before requests find it.
    ms ??= world.clock.now() - asked.at - world.settings.targetPropagation;
  });
  return () => (stop(), ms ?? NaN);
}

function replicasOf({ mirror }: World, tag: string): number {
  const own = mirror.all('ReplicaSet').find(({ spec }) => versionOf(spec.template.spec) === tag);
  return own?.spec.replicas ?? 0;
}

function targetsOf({ routers, kubelet }: World, tag: string): number {
  const targets = routers.flatMap((router) =>
    router
      .inForce()
      .flatMap(({ routes }) => routes.flatMap(({ legs }) => legs))
      .flatMap((leg) => router.reach(leg).targets),
  );
  return new Set(targets.filter((target) => kubelet.at(target)?.version === tag)).size;
}
