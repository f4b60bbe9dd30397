import { versionOf, type World } from '@sluice/lab-world';

/**
 * Times the world from each growth of a version's ReplicaSet until all its pods are healthy targets.
 * No setting gives this, since the real control plane has a share in it. The function that is
 * returned ends the timing, and gives the sum.
 */
export function timePodStarts(world: World, tag: string): () => number {
  let [asked, sum] = [0, 0];
  let askedAt: number | undefined;
  const stop = world.onChange(() => {
    const replicas = replicasOf(world, tag);
    if (replicas > asked) [asked, askedAt] = [replicas, askedAt ?? world.clock.now()];
    if (askedAt === undefined || targetsOf(world, tag) < asked) return;
    // A target is healthy for this long before requests find it.
    sum += world.clock.now() - askedAt - world.settings.targetPropagation;
    askedAt = undefined;
  });
  return () => (stop(), sum);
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
