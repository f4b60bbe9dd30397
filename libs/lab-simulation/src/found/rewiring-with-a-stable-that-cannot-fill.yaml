# New routing does not wait for a rest that a stable which cannot fill never comes to.
{
  seed: 100079,
  site: { strategy: routed, routers: [gateway] },
  rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 10 }] } } } },
  world: { podStart: 73803 },
  workers: 1,
  faults: {},
  script:
    [
      { after: 0, do: deploy, version: v2 },
      { after: 258344, do: scale, replicas: 8 },
      { after: 64244, do: stopStarting, version: v2 },
      { after: 334806, do: deploy, version: v3 },
      {
        after: 146237,
        do: edit,
        patch:
          {
            spec:
              {
                strategy:
                  {
                    canary:
                      {
                        trafficRouting: { managedRoutes: [{ name: by-header }, { name: other-2 }] },
                      },
                  },
              },
          },
      },
    ],
  lastImage: false,
  viaObject: false,
}
