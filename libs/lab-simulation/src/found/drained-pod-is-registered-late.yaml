# A pod whose registration is still on its way is not taken to have left.
{
  seed: 4431,
  site: { strategy: routed, hook: no-sleep, routers: [alb], pingPong: true },
  rollout:
    {
      spec:
        { strategy: { canary: { steps: [{ setWeight: 100 }, { setWeight: 75 }, { pause: {} }] } } },
    },
  world: { ruleLag: 17705, targetLag: 8997, targetPropagation: 12276 },
  workers: 1,
  faults: {},
  script:
    [{ after: 316308, pounces: true, do: deploy, version: v4 }, { after: 70918, do: restart }],
  lastImage: false,
  viaObject: false,
}
