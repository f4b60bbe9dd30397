# One failed pod keeps the stable revision from coming to rest, so the fix goes before the new wiring.
seed: 526929
site: { strategy: basic }
rollout: { spec: { strategy: { canary: { maxSurge: 0 } } } }
world: {}
workers: 1
faults: { stall: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 64857, do: scale, replicas: 6 }
  - { after: 354021, pounces: true, do: stopStarting, version: v1 }
  - {
      after: 79223,
      do: edit,
      patch: { spec: { strategy: { canary: { stableService: shop-stable } } } },
    }
lastImage: false
viaObject: false
