# A request that an offline one has overtaken stays overtaken when the log catches up again.
seed: 452074
site: { strategy: routed, routers: [nginx, istio, gateway] }
rollout: { spec: { replicas: 5 } }
world: {}
workers: 2
faults: { stall: 0.1, lateWrite: 0.3, badJob: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 106368, pounces: true, do: scale, replicas: 8 }
  - { after: 9830, do: deploy, version: v3 }
  - { after: 200, do: database, up: false }
  - { after: 12048, do: abort }
  - { after: 12647, do: scale, replicas: 6 }
  - { after: 7757, do: crash }
  - { after: 5921, do: database, up: true }
lastImage: false
viaObject: false
