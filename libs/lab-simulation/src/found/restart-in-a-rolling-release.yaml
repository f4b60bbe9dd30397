# A restart and a rolling release do not both spend the same extra pod.
{
  seed: 155,
  site: { strategy: basic },
  rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 90 }], maxUnavailable: 0 } } } },
  world: { podStart: 27909 },
  workers: 1,
  faults: {},
  script: [{ after: 1047797, pounces: true, do: restart }],
  lastImage: true,
  viaObject: false,
}
