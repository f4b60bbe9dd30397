# A canary whose size stayed the same through a scale-down keeps its pods while it has all the traffic.
seed: 511128
site: { strategy: routed, routers: [nginx] }
rollout:
  {
    spec:
      {
        strategy:
          {
            canary:
              {
                steps: [{ setWeight: 33 }, { setWeight: 100 }, { setWeight: 33 }],
                dynamicStableScale: true,
              },
          },
      },
  }
world: {}
workers: 1
faults: { kill: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 12525, do: deploy, version: v3 }
  - { after: 34759, do: scale, replicas: 2 }
  - { after: 252, do: promote }
lastImage: false
viaObject: false
