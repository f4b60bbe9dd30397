# No controller survives a sync that sends all requests to a pod which has just been evicted.
seed: 418776
site: { strategy: routed, routers: [istio] }
rollout: { spec: { replicas: 3, strategy: { canary: { steps: [{ setWeight: 33 }] } } } }
world: { podStart: 33636 }
workers: 2
faults: { lostReply: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 101206, do: scale, replicas: 1 }
  - { after: 3145, do: evict, pod: 8 }
  - { after: 8, do: resync }
lastImage: false
viaObject: true
