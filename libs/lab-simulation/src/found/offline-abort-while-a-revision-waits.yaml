# Without the database, an aborted revision kept its last pod in the Services, for the sake of one that could not start.
seed: 1832676
site: { strategy: basic, canaryIngress: alb }
rollout: { metadata: { annotations: { sluice/on-new-revision: queue } }, spec: { replicas: 5 } }
world: { healthCheck: 131, readinessGates: true }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 2728, do: deploy, version: sick }
  - { after: 3204, do: database, up: false }
  - { after: 12566, do: abort }
  - { after: 20658, do: evict, pod: 5 }
lastImage: false
viaObject: false
