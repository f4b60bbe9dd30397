# It must not take the rollout from the API, which has applied it since.
seed: 1782534
site: { strategy: routed, unnamed: {}, routers: [alb] }
rollout: { spec: { minReadySeconds: 4 } }
world: { targetPropagation: 1568 }
workers: 3
faults: { stall: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 24422, do: rollback }
  - { after: 122980, do: backup }
  - { after: 114711, pounces: true, do: undo }
  - { after: 114711, pounces: true, do: abort }
  - { after: 114711, pounces: true, do: stopStarting, version: v1 }
  - { after: 86424, do: restore }
  - { after: 114889, do: disown }
  - { after: 18338, do: takeBack, via: api }
lastImage: false
viaObject: true
