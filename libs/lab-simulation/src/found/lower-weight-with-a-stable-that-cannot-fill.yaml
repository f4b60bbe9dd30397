# A step that lowers the weight does not hold up the fix for a stable that can start no pod.
{
  seed: 50105,
  site: { strategy: routed, routers: [alb] },
  rollout:
    {
      spec:
        { replicas: 2, strategy: { canary: { steps: [{ setWeight: 50 }, { setWeight: 10 }] } } },
    },
  world: {},
  workers: 1,
  faults: {},
  script:
    [{ after: 18420, do: stopStarting, version: v1 }, { after: 153047, do: scale, replicas: 4 }],
  lastImage: false,
  viaObject: false,
}
