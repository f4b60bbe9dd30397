# A lower count is meant for a starting pod, which turns Ready just then, while another pod still drains.
seed: 11504063
site: { strategy: blueGreen, stableIngress: alb, hook: none, roleSelectors: true }
rollout: {}
world:
  {
    podStart: 5000,
    healthCheck: 2125,
    weightPropagation: 13,
    targetPropagation: 118,
    requestTime: 955,
    targetLag: 15112,
  }
workers: 2
faults: { lostReply: 0.1, lateWrite: 0.3, badJob: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 990, do: promoteFull }
  - { after: 11986, do: restart }
  - { after: 32713, do: deploy, version: v2b }
  - {
      after: 82754,
      do: edit,
      patch:
        {
          spec:
            {
              strategy:
                {
                  canary:
                    {
                      stableMetadata: { labels: { role: stable } },
                      canaryMetadata: { labels: { role: canary } },
                      stableService: shop-stable,
                      steps:
                        [
                          { setWeight: 0 },
                          { setWeight: 0 },
                          {
                            experiment:
                              {
                                templates:
                                  [
                                    { name: stable, specRef: stable, replicas: 2 },
                                    {
                                      name: canary,
                                      specRef: canary,
                                      metadata: { labels: { group: canary } },
                                    },
                                  ],
                                duration: 1,
                              },
                          },
                        ],
                      replicaProgressThreshold: { type: Pods, value: 1 },
                      maxSurge: 0,
                      maxUnavailable: 1,
                    },
                  blueGreen: null,
                },
            },
        },
    }
  - { after: 67839, pounces: true, do: deploy, version: bad }
  - { after: 44054, do: promote }
lastImage: false
viaObject: false
