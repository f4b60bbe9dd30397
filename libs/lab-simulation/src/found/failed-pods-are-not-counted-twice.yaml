# Failed pods that one scale-down has already given up do not pay for the next.
{
  seed: 201651,
  site: { strategy: basic },
  rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 1 }] } } } },
  world: { ruleLag: 12052, readinessGates: true },
  workers: 1,
  faults: { stall: 0.03, refusal: 0.3, lostReply: 0.3, throttle: 0.1 },
  script:
    [
      { after: 809, do: disown },
      { after: 24419, do: takeBack, via: object },
      { after: 0, do: deploy, version: v2 },
      { after: 187402, do: stopStarting, version: v1 },
    ],
  lastImage: false,
  viaObject: true,
}
