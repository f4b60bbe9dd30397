# With no router, a restart does not evict pods that the budget is still keeping.
seed: 999
site: { strategy: basic }
rollout: {}
world: {}
workers: 1
faults: { kill: 0.3, badJob: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 21644, do: restart }
lastImage: false
