# Pods are not proven behind a Service that does not select them yet.
seed: 6175
site: { strategy: routed, routers: [nginx] }
rollout:
  {
    spec:
      {
        replicas: 5,
        strategy:
          { canary: { steps: [{ setWeight: 10 }, { setWeight: 33 }], dynamicStableScale: true } },
      },
  }
world: {}
workers: 3
faults: { stall: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 58705, do: restart }
lastImage: false
