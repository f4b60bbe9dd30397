# A rollout is adopted again while a Service that selects a role is paired with a revision that never had a pod.
seed: 1978651
site:
  {
    strategy: routed,
    canaryIngress: alb,
    workloadRef: never,
    roleSelectors: true,
    routers: [traefik],
  }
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
                              { name: stable, specRef: stable },
                              {
                                name: canary,
                                specRef: canary,
                                metadata: { labels: { group: canary } },
                              },
                            ],
                          duration: 1,
                          analyses:
                            [
                              {
                                name: compare,
                                templateName: job,
                                args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                                requiredForCompletion: true,
                              },
                            ],
                          scaleDownDelaySeconds: 5,
                        },
                    },
                  ],
              },
          },
      },
  }
world: { requestTime: 1123 }
workers: 2
faults: { latency: 0.3, lostReply: 0.3, badWatch: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 24291, do: deploy, version: bad }
  - { after: 26576, do: orphan }
  - { after: 1094, do: takeBack, via: object }
lastImage: false
viaObject: true
