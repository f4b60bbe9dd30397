# The plugin skips a step unless the object shows a pause, so a user goes by the object.
seed: 27650
site: { strategy: basic, canaryIngress: alb }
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
                    { pause: {} },
                    {
                      analysis:
                        {
                          templates: [{ templateName: streak }],
                          args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                        },
                    },
                  ],
              },
          },
      },
  }
world: {}
workers: 3
faults: { stall: 0.3, latency: 0.1, lostReply: 0.1, lateWrite: 0.03 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 83931, pounces: true, do: deploy, version: sick },
  ]
lastImage: false
viaObject: true
