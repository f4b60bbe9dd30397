# A restart's extra pod that can never start does not hold up the release of a fix.
{
  seed: 1713,
  site: { strategy: basic, hook: no-sleep },
  rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 10 }] } } } },
  world: {},
  workers: 1,
  faults: { lateWrite: 0.1 },
  script:
    [
      { after: 765454, pounces: true, do: restart },
      { after: 45289, do: stopStarting, version: v1 },
    ],
  lastImage: false,
  viaObject: false,
}
