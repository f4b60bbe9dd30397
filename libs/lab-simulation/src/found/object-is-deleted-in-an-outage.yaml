# With no ReplicaSet left there is nothing to hold, though the routes are ahead of the log.
seed: 431426
site: { strategy: routed, routers: [nginx] }
rollout: {}
world: {}
workers: 1
faults: { databaseError: 0.3 }
script:
  - { after: 71061, pounces: true, do: deploy, version: v3 }
  - { after: 44656, do: database, up: false }
  - { after: 2517, do: abort }
  - { after: 40672, do: deleteObject }
lastImage: false
viaObject: true
