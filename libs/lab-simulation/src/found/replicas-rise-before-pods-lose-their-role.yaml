# Pods lost the stable role long after their ReplicaSet had, although the replicas had risen and a Service rested on them again.
seed: 1864131
site: { strategy: blueGreen, canaryIngress: alb, unnamed: { selects: stable, ingress: nginx } }
rollout: { spec: { replicas: 7 } }
world: { targetLag: 16, readinessGates: true }
workers: 2
faults: { kill: 0.1, lostReply: 0.3, badJob: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 5000, do: promoteFull }
  - { after: 274109, do: rollback }
  - { after: 16530, do: stopStarting, version: v1 }
  - { after: 25156, do: promoteFull }
  - { after: 14639, do: abort }
  - { after: 62, do: deploy, version: v3 }
  - { after: 32893, do: wipe }
  - { after: 2485, do: database, up: false }
  - { after: 6771, do: scale, replicas: 10 }
  - { after: 46696, do: database, up: true }
  - { after: 6207, do: deploy, version: v5 }
lastImage: false
viaObject: false
