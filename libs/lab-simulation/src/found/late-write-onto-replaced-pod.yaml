# A shift is written late, when its lane's only pod has been replaced by one that is not a target yet.
seed: 10519749
site: { strategy: routed, routers: [alb], pingPong: true }
rollout: { spec: { replicas: 1, strategy: { canary: { steps: [{ setWeight: 10 }] } } } }
world: { targetLag: 11148, targetPropagation: 4362, healthCheck: 5889 }
workers: 1
faults: { latency: 0.3, lostReply: 0.03, badJob: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 5939, do: promoteFull }
  - { after: 5765, do: deploy, version: v2 }
  - { after: 14590, do: promoteFull }
  - { after: 6544, do: evict, pod: 1 }
lastImage: false
viaObject: false
