# New wiring waited for ever for a withdrawn pod, which stayed because a Service that was never pinned selected it.
seed: 1881336
site: { strategy: basic }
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
                              { name: stable, specRef: stable, replicas: 2 },
                              { name: canary, specRef: canary, service: { name: trial-canary } },
                            ],
                          duration: 30,
                        },
                    },
                    {
                      experiment:
                        {
                          templates:
                            [
                              { name: stable, specRef: stable, service: { name: trial-stable } },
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
                                templateName: once,
                                args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                                requiredForCompletion: false,
                              },
                            ],
                        },
                    },
                  ],
              },
          },
      },
  }
world: { podStart: 1566, targetLag: 2210 }
workers: 1
faults: { lostReply: 0.1, badJob: 0.1 }
script:
  - { after: 74094, pounces: true, do: deploy, version: v3 }
  - {
      after: 27895,
      do: edit,
      patch: { spec: { strategy: { canary: { stableService: shop-stable } } } },
    }
  - { after: 74094, pounces: true, do: promoteFull }
  - { after: 24467, do: edit, patch: { spec: { strategy: { canary: { stableService: null } } } } }
lastImage: false
viaObject: false
