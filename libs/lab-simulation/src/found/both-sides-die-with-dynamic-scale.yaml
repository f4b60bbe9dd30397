# With both revisions dead, the stable one is not scaled up and down for ever.
{
  seed: 2022,
  site: { strategy: routed, routers: [alb], pingPong: true },
  rollout: { spec: { strategy: { canary: { dynamicStableScale: true } } } },
  world: { ruleLag: 133, podStart: 136 },
  workers: 1,
  faults: { lostReply: 0.03 },
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 3202, do: undo },
      { after: 36366, do: deploy, version: v3 },
      { after: 2976, do: breakPods, version: v3 },
      { after: 505, do: breakPods, version: v1 },
    ],
  lastImage: false,
  viaObject: false,
}
