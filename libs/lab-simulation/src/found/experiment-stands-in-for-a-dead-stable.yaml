# Its pods are all that shop-extra has, until those of the fix pass their health check.
seed: 1761791
site: { strategy: routed, unnamed: {}, routers: [gateway-elsewhere] }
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
                    {
                      experiment:
                        {
                          templates:
                            [
                              { name: stable, specRef: stable, weight: 5 },
                              { name: canary, specRef: canary, weight: 5, replicas: 2 },
                            ],
                          duration: 30,
                        },
                    },
                    { pause: {} },
                  ],
              },
          },
      },
  }
world: { healthCheck: 10539 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 58584, do: breakPods, version: v1 }
lastImage: false
viaObject: false
