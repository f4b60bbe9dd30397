# A pod that is being drained comes back when the one that was to take its place cannot start.
seed: 528583
site: { strategy: routed, routers: [alb] }
rollout:
  {
    spec:
      {
        minReadySeconds: 9,
        strategy: { canary: { steps: [{ setWeight: 25 }], dynamicStableScale: true } },
      },
  }
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 10280, do: stopStarting, version: v1 }
  - { after: 8581, do: world, change: { awsThrottled: true } }
lastImage: false
viaObject: false
