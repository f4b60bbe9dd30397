# A canary is no veteran because the stable's pods are all being replaced at once.
seed: 48760
site: { strategy: routed, routers: [alb] }
rollout:
  {
    spec:
      {
        strategy: { canary: { steps: [{ setWeight: 100 }, { setCanaryScale: { replicas: 1 } }] } },
      },
  }
world: { readinessGates: true }
workers: 1
faults: {}
script: [{ after: 20027, do: breakPods, version: v1 }, { after: 9, do: restart }]
lastImage: false
viaObject: false
