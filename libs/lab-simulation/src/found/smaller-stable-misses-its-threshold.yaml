# A step waited for ever to lower its weight toward a stable revision that could fill its full size by the threshold, but not the step's.
seed: 1863247
site: { strategy: routed, routers: [istio] }
rollout:
  {
    spec:
      {
        strategy:
          {
            canary:
              {
                steps:
                  [
                    { setWeight: 100 },
                    {
                      experiment:
                        {
                          templates:
                            [
                              {
                                name: stable,
                                specRef: stable,
                                weight: 0,
                                service: { name: trial-stable },
                              },
                              { name: canary, specRef: canary, weight: 0 },
                            ],
                          duration: 600,
                          scaleDownDelaySeconds: 0,
                        },
                    },
                    { setWeight: 33 },
                  ],
                replicaProgressThreshold: { type: Percent, value: 50 },
                dynamicStableScale: true,
              },
          },
      },
  }
world: {}
workers: 1
faults: {}
script:
  - { after: 472228, pounces: true, do: stopStarting, version: v1 }
lastImage: false
viaObject: false
