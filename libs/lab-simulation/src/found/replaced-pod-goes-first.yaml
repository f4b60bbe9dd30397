# A pod that is being evicted counts for nothing, so no other may be waiting on it.
seed: 24667
site: { strategy: routed, routers: [nginx] }
rollout:
  {
    spec:
      {
        replicas: 3,
        progressDeadlineSeconds: 43,
        strategy:
          {
            canary:
              {
                steps:
                  [
                    { pause: { duration: 15 } },
                    {
                      analysis:
                        {
                          templates: [{ templateName: thrice }],
                          args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                        },
                    },
                  ],
              },
          },
      },
  }
world: { podStart: 37689 }
workers: 2
faults: { kill: 0.1, stall: 0.1, refusal: 0.03 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 419937, pounces: true, do: restart },
    { after: 419937, pounces: true, do: deploy, version: v3 },
    { after: 113066, do: crash },
    { after: 419937, pounces: true, do: reapply },
    { after: 23143, do: abort },
    { after: 119353, do: restart },
  ]
lastImage: false
viaObject: false
