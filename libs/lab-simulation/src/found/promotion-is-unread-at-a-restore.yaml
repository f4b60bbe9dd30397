# A promotion that waits on the object outlasts the database, and is no pause that was lost.
seed: 1710523
site: { strategy: routed, routers: [alb] }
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
                              { name: stable, specRef: stable, weight: 5, replicas: 2 },
                              { name: canary, specRef: canary, weight: 5 },
                            ],
                          duration: 30,
                          analyses:
                            [
                              {
                                name: compare,
                                templateName: streak,
                                args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                                requiredForCompletion: true,
                              },
                            ],
                        },
                    },
                    { pause: {} },
                  ],
              },
          },
      },
  }
world: {}
workers: 1
faults: { badWatch: 0.3 }
script:
  [
    { after: 118537, do: deploy, version: v2 },
    { after: 387346, do: promote },
    { after: 343, do: restore },
  ]
lastImage: false
viaObject: true
