# The lanes of such a route have no weight of their own, and must not be adopted with none.
seed: 1706588
site: { strategy: routed, routers: [alb], pingPong: true }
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
                              { name: stable, specRef: stable, weight: 50 },
                              { name: canary, specRef: canary, weight: 50 },
                            ],
                          duration: 30,
                        },
                    },
                    { pause: { duration: 9 } },
                  ],
              },
          },
      },
  }
world: {}
workers: 1
faults: { lostReply: 0.3 }
script: [{ after: 0, do: deploy, version: v2 }, { after: 365916, do: orphan }]
lastImage: false
viaObject: true
