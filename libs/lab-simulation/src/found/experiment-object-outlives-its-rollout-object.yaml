# Sluice and the garbage collector made and deleted an Experiment without end, until the log knew that its Rollout was gone.
seed: 1826745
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
                  [{ experiment: { templates: [{ name: canary, specRef: canary }], duration: 1 } }],
              },
          },
      },
  }
world: { podStart: 22406 }
workers: 2
faults: { databaseError: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 73413, do: deploy, version: v3 }
  - { after: 27346, do: deleteObject }
lastImage: false
viaObject: true
