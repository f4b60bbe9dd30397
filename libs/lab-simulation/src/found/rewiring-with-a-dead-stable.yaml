# New wiring cannot come to rest on a dead stable, so it waits for the fix.
seed: 7162
site: { strategy: routed, routers: [istio-subsets] }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 25 }] } } } }
world: { podStart: 26704 }
workers: 1
faults: { databaseError: 0.3 }
script:
  - { after: 95254, do: breakPods, version: v1 }
  - { after: 18025, do: deploy, version: v3 }
  - {
      after: 189251,
      do: edit,
      patch:
        {
          spec:
            {
              strategy:
                {
                  canary:
                    { trafficRouting: { managedRoutes: [{ name: by-header }, { name: other-1 }] } },
                },
            },
        },
    }
lastImage: false
