# An object that finds no ReplicaSet makes a first release, though its revision was aborted.
seed: 422524
site: { strategy: routed, routers: [nginx] }
rollout: {}
world: {}
workers: 3
faults: { stall: 0.3, databaseError: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 40313, do: abort }
  - { after: 1557, do: deleteObject }
  - { after: 2295, do: takeBack, via: object }
lastImage: false
viaObject: true
