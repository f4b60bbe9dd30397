# With no router and no surge, the old pods do not all go before a new one exists.
seed: 390
site: { strategy: basic }
rollout: { spec: { strategy: { canary: { maxSurge: 0 } } } }
world: {}
workers: 1
faults: {}
script: []
lastImage: true
