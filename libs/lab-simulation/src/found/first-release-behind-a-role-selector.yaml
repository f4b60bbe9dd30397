# A first release that is superseded keeps its role until the next has settled.
{
  seed: 3855,
  site: { strategy: routed, unnamed: { selects: stable }, routers: [alb] },
  rollout: {},
  world: {},
  workers: 1,
  faults: { kill: 0.1, lateWrite: 0.1, databaseError: 0.1 },
  script:
    [
      { after: 33334, do: deleteObject },
      { after: 39811, do: takeBack, via: object },
      { after: 106577, pounces: true, do: retry },
      { after: 11987, do: promoteFull },
      { after: 106575, pounces: true, do: edit, patch: { spec: { paused: true } } },
      { after: 4675, do: world, change: { awsThrottled: true } },
    ],
  lastImage: true,
  viaObject: true,
}
