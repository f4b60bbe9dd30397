# An experiment gave its weights back to a replaced stable pod that the ALB did not use yet.
seed: 1790095
site: { strategy: routed, routers: [alb] }
rollout:
  {
    spec:
      {
        replicas: 1,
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
                              { name: stable, specRef: stable, weight: 20, replicas: 2 },
                              {
                                name: canary,
                                specRef: canary,
                                weight: 20,
                                service: { name: trial-canary },
                                metadata: { labels: { group: canary } },
                              },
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
                  ],
              },
          },
      },
  }
world: { podStart: 3963, healthCheck: 21631, targetPropagation: 3173, readinessGates: true }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 37461, do: evict, pod: 8 }
lastImage: false
viaObject: false
