# A superseded revision stays while its pods alone serve a Service that the Rollout does not name.
{
  seed: 625,
  site: { strategy: blueGreen, unnamed: {} },
  rollout: {},
  world: {},
  workers: 1,
  faults: {},
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 332, do: database, up: false },
      { after: 49275, do: breakPods, version: v1 },
    ],
  lastImage: false,
  viaObject: false,
}
