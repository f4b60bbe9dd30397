# The checkpoint is from before the analysis, and the log's Job is still read afterwards.
seed: 500815
site: { strategy: routed, routers: [istio] }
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
                      analysis:
                        {
                          templates: [{ templateName: job }],
                          args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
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
  - { after: 103, do: database, up: false }
  - { after: 2364, do: scale, replicas: 8 }
lastImage: false
viaObject: false
