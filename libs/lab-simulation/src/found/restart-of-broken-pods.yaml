# The pod that is kept while an eviction is under way does not hold that eviction up.
seed: 17608
site: { strategy: basic }
rollout: { spec: { strategy: { canary: { steps: [{ setWeight: 33 }] } } } }
world: {}
workers: 1
faults: { kill: 0.3 }
script:
  - { after: 31781, do: restart }
  - { after: 22470, do: breakPods, version: v1 }
lastImage: false
