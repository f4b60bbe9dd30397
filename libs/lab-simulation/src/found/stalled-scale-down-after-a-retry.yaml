# A scale-down stalls, and a retry keeps the pods that it was to remove. Only the epoch stops it.
seed: 1
site: { strategy: routed, routers: [gateway], pingPong: true }
rollout:
  spec:
    strategy:
      canary: { abortScaleDownDelaySeconds: 300, steps: [{ setWeight: 50 }, { pause: {} }] }
world: {}
workers: 3
faults: { stall: 0.1, latency: 0.5 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 600000, do: abort }
  - { after: 290000, do: unfreeze }
  - { after: 200000, pounces: true, do: retry }
  - { after: 600000, do: unfreeze }
lastImage: false
viaObject: false
