# The experiment's pods are the only ones that serve, so they keep their weight.
seed: 1774552
site: { strategy: routed, routers: [istio] }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 101, do: abort }
  - {
      after: 56307,
      do: edit,
      patch:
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
                                    { name: stable, specRef: stable, weight: 20 },
                                    {
                                      name: canary,
                                      specRef: canary,
                                      weight: 20,
                                      service: { name: trial-canary },
                                    },
                                  ],
                                duration: 600,
                                analyses:
                                  [
                                    {
                                      name: compare,
                                      templateName: endless,
                                      args:
                                        [
                                          {
                                            name: hash,
                                            valueFrom: { podTemplateHashValue: Latest },
                                          },
                                        ],
                                      requiredForCompletion: false,
                                    },
                                  ],
                                scaleDownDelaySeconds: 5,
                              },
                          },
                        ],
                    },
                },
            },
        },
    }
  - { after: 58421, do: breakPods, version: v1 }
  - { after: 652, do: orphan }
lastImage: false
viaObject: true
