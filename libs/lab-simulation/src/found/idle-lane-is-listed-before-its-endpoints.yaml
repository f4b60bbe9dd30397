# Traefik would drop the whole TraefikService.
seed: 1763579
site: { strategy: routed, routers: [traefik] }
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
                    { setWeight: 75 },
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
world: {}
workers: 1
faults: { databaseError: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 146707, do: breakPods, version: v2 }
  - { after: 16, do: pause }
lastImage: false
viaObject: false
