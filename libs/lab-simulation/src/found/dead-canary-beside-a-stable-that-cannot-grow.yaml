# One stable pod takes every request, because the canary has none.
seed: 521762
site: { strategy: routed, routers: [alb] }
rollout:
  spec:
    {
      strategy:
        { canary: { steps: [{ setWeight: 100 }, { pause: {} }], dynamicStableScale: true } },
    }
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 2790, do: stopStarting, version: v1 }
  - { after: 168259, do: breakPods, version: v2 }
lastImage: false
viaObject: false
