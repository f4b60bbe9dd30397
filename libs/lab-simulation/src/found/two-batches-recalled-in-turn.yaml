# The replicas rise during an outage, and two batches of draining pods would recall one another for ever.
seed: 1952520
site: { strategy: basic, stableIngress: alb }
rollout: { spec: { replicas: 2, strategy: { canary: { steps: [{ pause: { duration: 21 } }] } } } }
world: { weightPropagation: 2126 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 5000, do: promoteFull }
  - { after: 13965, do: rollback }
  - { after: 1726, do: deploy, version: v2 }
  - { after: 5857, do: database, up: false }
  - { after: 459, do: abort }
  - { after: 25620, do: scale, replicas: 4 }
lastImage: false
viaObject: false
