# The replicas rise while stable pods begin to drain, and another revision's drain then starts.
seed: 11003805
site: { strategy: routed, stableIngress: nginx, routers: [alb] }
rollout:
  {
    spec:
      {
        replicas: 7,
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
                              {
                                name: stable,
                                specRef: stable,
                                weight: 49,
                                service: { name: trial-stable },
                              },
                              {
                                name: canary,
                                specRef: canary,
                                weight: 49,
                                service: { name: trial-canary },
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
                    {
                      analysis:
                        {
                          templates: [{ templateName: thrice }],
                          args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                        },
                    },
                  ],
                analysis:
                  {
                    templates: [{ templateName: endless }],
                    args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                  },
              },
          },
      },
  }
world: { weightPropagation: 8947, podStart: 200 }
workers: 1
faults: { refusal: 0.3, lostReply: 0.1, badJob: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 7656, do: promoteFull }
  - { after: 4276, do: resume }
  - { after: 43322, do: stopStarting, version: v1 }
  - { after: 51410, do: scale, replicas: 4 }
  - { after: 45131, do: scale, replicas: 5 }
lastImage: false
viaObject: true
