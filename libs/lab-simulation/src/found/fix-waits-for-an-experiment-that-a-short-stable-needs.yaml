# A fix waited for ever for an experiment's weights, which the stable revision was too short of pods to take.
seed: 1819949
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
                          templates: [{ name: canary, specRef: canary, weight: 50 }],
                          duration: 600,
                          analyses:
                            [
                              {
                                name: compare,
                                templateName: streak,
                                args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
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
  }
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 4781, do: stopStarting, version: v1 }
  - { after: 50575, do: scale, replicas: 7 }
lastImage: false
viaObject: false
